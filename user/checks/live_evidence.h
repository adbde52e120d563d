/* SPDX-License-Identifier: MIT */
/* The evidence that no trace holds: the CPUs, the filter and blocked threads. Nothing here waits
 * for a lock. */
#pragma once

#include "checks/evidence.h"
#include "filter/counts.h"
#include "sys/connections.h"
#include "sys/cpus.h"

/* How the node stood when the span began. */
struct baseline {
	uint64_t monotonic_ns;
	struct cpu_times cpus;
	struct filter_counts counts;
	struct connections connections; /* the target soon drops one whose frames are refused */
	struct error filter_failure;
	struct blocked_threads
		blocked; /* left to the caller: finding them costs too much for `top` */
};

/* Both fail only for memory. Call baseline_free() whatever the result. */
int live_evidence_begin(struct baseline *baseline, const struct host *host);
int live_evidence_end(const struct baseline *baseline, const struct host *host,
		      struct evidence *evidence);
void baseline_free(struct baseline *baseline);
