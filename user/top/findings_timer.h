/* SPDX-License-Identifier: MIT */
/*
 * When top's findings are renewed. An interval has too few samples, so they cover a window of
 * ten seconds. A window is also judged while it grows if it is the first, or if a disk hangs,
 * recovers or changes its condition.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "top/model.h"

#define WINDOW_NS (10 * NS_PER_S)

enum renewal {
	RENEWAL_NONE,
	RENEWAL_INTERIM, /* judge the window so far */
	RENEWAL_FINAL,	 /* judge it, and begin another */
};

/* All zeros at first. */
struct findings_timer {
	struct window window; /* `by_queue` has all of its rows */
	uint64_t window_ns, unjudged_ns;
	uint64_t alarms; /* a hash of them, at the last renewal */
	bool has_had_window;
};

/* Call it after each top_model_advance(). */
void findings_timer_observe(struct findings_timer *timer, const struct top_model *model);
enum renewal findings_timer_due(const struct findings_timer *timer, const struct top_model *model);
/* Gives the model its longer span and its findings, from the timer's window. */
void findings_timer_run(struct findings_timer *timer, enum renewal renewal,
			struct top_model *model);
/* All of those steps, for a window with every detail, such as a recording's. */
void findings_timer_feed(struct findings_timer *timer, struct top_model *model,
			 const struct window *interval);
void findings_timer_free(struct findings_timer *timer);
