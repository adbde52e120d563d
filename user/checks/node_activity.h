/* SPDX-License-Identifier: MIT */
/*
 * Reads what no trace shows: the CPUs, the filter and blocked threads. Nothing here waits for a
 * lock.
 */
#pragma once

#include "filter/counts.h"
#include "filter/running.h"
#include "model/window.h"
#include "sys/blocked.h"
#include "sys/connections.h"
#include "sys/cpus.h"

/* The node's state when the span began. */
struct baseline {
	const struct filter_places *places;
	uint64_t monotonic_ns;
	struct cpu_times cpus;
	struct filter_counts counts;
	struct connections connections; /* the target soon closes those that are refused */
	struct error filter_failure;
	/* The caller fills this in, since finding them costs too much for `top`. */
	struct blocked_threads blocked;
};

/* `activity` must be empty. Call baseline_free() afterwards. */
void node_activity_begin(struct baseline *baseline, const struct host *host);
/* For a filter that is not in the default places. `places` must outlive the baseline. */
void node_activity_begin_at(struct baseline *baseline, const struct host *host,
			    const struct filter_places *places);
void node_activity_end(const struct baseline *baseline, const struct host *host,
		       struct node_activity *activity);
void baseline_free(struct baseline *baseline);
