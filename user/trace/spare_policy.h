/* SPDX-License-Identifier: MIT */
/*
 * Decides when a hook's spare programs (bpf/spares.h) are attached. A trace starts with them,
 * because the first miss is followed by a whole time slice of misses. They add cost to every event,
 * so they are detached if there are no misses.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "bpf/spares.h"
#include "util/clock.h"

/*
 * Consecutive events without a miss before the spares are detached. Each time that they have to be
 * attached again, four times as many are needed.
 */
#define SPARE_TRIAL_EVENTS 500000ULL
/* Longer than a task stays preempted between two programs of one event. */
#define SPARE_LEAVING_NS (5 * NS_PER_S)

/* All zeros at first. The caller sets the first two fields. */
struct spare_policy {
	enum spare_state state;
	bool is_refused; /* by the kernel */

	uint32_t returns;
	uint64_t misses;
	uint64_t events_at_last_miss;
	uint64_t detached_ns;
};

/*
 * Returns the next state. `misses` and `events` are totals; `events` only has to rise while the
 * spares are attached.
 */
enum spare_state spare_policy_next(struct spare_policy *policy, uint64_t misses, uint64_t events,
				   uint64_t now_ns);
