/* SPDX-License-Identifier: MIT */
/* The metrics of `--with why`. */
#pragma once

#include "export/metrics.h"
#include "model/operation_log.h"

/* Further culprits count only for their cause, until one of these has been idle for an hour. */
#define MAX_EXPORTED_CULPRITS 256

/* Since the exporter started. All zeros at first. */
struct operation_counters {
	uint64_t count, unexamined;
	uint64_t cause_ns[CAUSE_COUNT];
	GArray *culprits;
};

/* `log` has what finished since the last call. Without a threshold, nothing is added. */
void operation_metrics_add(struct metrics *metrics, struct operation_counters *counters,
			   const struct operation_log *log, uint64_t now_ns);
void operation_counters_free(struct operation_counters *counters);
