/* SPDX-License-Identifier: MIT */
/* What I/O would take if it waited for nothing, for the rules that have no peer to compare with. */
#pragma once

#include <stdint.h>

#include "checks/rows.h"

/* A read that is quicker came from a drive's cache, or from blocks that were never written. */
#define FASTEST_FLASH_READ_NS 50000.0

/* Of one op and size: its 5th percentile, or what a flash drive needs if even that has waited. */
double row_baseline_ns(const struct row *row);
/* The mean of those, over the requests. md's own I/O is left out. 0 without samples. */
double rows_baseline_ns(struct rows rows, uint32_t ops);
