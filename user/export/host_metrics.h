/* SPDX-License-Identifier: MIT */
/* What the drives and arrays are, and how they stand. */
#pragma once

#include "export/metrics.h"
#include "trace/tracer.h"

/* Fails if an array that is there could not be read; the rest is still added. */
int host_metrics_add(struct metrics *metrics, const struct topology *topology, struct error *error);
