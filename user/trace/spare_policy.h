/* SPDX-License-Identifier: MIT */
/*
 * When a hook has its spares (bpf/spares.h). A first miss comes with a whole time slice of others,
 * so a trace starts with them. They cost time at every event, so they go if there are no misses.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "bpf/spares.h"
#include "util/clock.h"

/* In a row, without a miss. Each time that the spares have to come back, four times as many. */
#define SPARE_TRIAL_EVENTS 500000ULL
/* Longer than a task stays preempted between two programs of one event. */
#define SPARE_LEAVING_NS (5 * NS_PER_S)

/* All zeros at first. The caller sets the first two. */
struct spare_policy {
	enum spare_state state;
	bool is_refused; /* by the kernel */

	uint32_t returns;
	uint64_t misses;
	uint64_t events_at_last_miss;
	uint64_t detached_ns;
};

/* The state to go to. `misses` and `events` are totals; events need only count while it is on. */
enum spare_state spare_policy_next(struct spare_policy *policy, uint64_t misses, uint64_t events,
				   uint64_t now_ns);
