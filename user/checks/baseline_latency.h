/* SPDX-License-Identifier: MIT */
/* What I/O would take if it waited for nothing, for the rules that have no peer to compare with. */
#pragma once

#include <stdint.h>

#include "checks/rows.h"

/* A faster read came from a drive's cache, or from blocks that were never written. */
#define FASTEST_FLASH_READ_NS 50000.0

/* For one op and size: the 5th percentile, but at most the time that slow, healthy flash takes. */
double row_baseline_ns(const struct row *row);
/*
 * The mean of the rows' baselines, weighted by request count. md's own I/O is left out. 0 without
 * samples.
 */
double rows_baseline_ns(struct rows rows, uint32_t ops);
