/* SPDX-License-Identifier: MIT */
/*
 * Reads what no trace shows: the CPUs, the filter and blocked threads. Nothing here waits for a
 * lock.
 */
#pragma once

#include "filter/counts.h"
#include "model/window.h"
#include "sys/blocked.h"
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

/* `activity` must be empty. Call baseline_free() afterwards. */
int node_activity_begin(struct baseline *baseline, const struct host *host);
int node_activity_end(const struct baseline *baseline, const struct host *host,
		      struct node_activity *activity);
void baseline_free(struct baseline *baseline);
