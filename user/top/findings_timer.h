/* SPDX-License-Identifier: MIT */
/*
 * When the board's findings are renewed. An interval has too few samples, so they cover a window of
 * ten seconds. A window is also judged while it grows if it is the first, or if a disk hangs,
 * recovers or changes its condition.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "top/model.h"

#define WINDOW_NS (10 * NS_PER_S)

enum sitting {
	SITTING_NONE,
	SITTING_INTERIM, /* judge the window so far */
	SITTING_FINAL,	 /* judge it, and begin another */
};

/* All zeros at first. */
struct findings_timer {
	struct evidence evidence;
	uint64_t window_ns, unjudged_ns;
	uint64_t alarms; /* a hash of them, at the last sitting */
	bool has_had_window;
};

/* Call it after each top_model_advance(). */
int findings_timer_observe(struct findings_timer *timer, const struct topology *topology,
			   const struct top_model *model);
enum sitting findings_timer_due(const struct findings_timer *timer, const struct top_model *model);
/* Gives the board its window and findings. `window` gets what is in flight on the board. */
int findings_timer_run(struct findings_timer *timer, enum sitting sitting, struct snapshot *window,
		       struct top_model *model);
void findings_timer_free(struct findings_timer *timer);
