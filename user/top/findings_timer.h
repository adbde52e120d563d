/* SPDX-License-Identifier: MIT */
/*
 * Decides when top updates its findings. An interval has too few samples, so findings cover a
 * window of ten seconds. The rules also run before a window ends if it is the first window, or if
 * a disk hangs, recovers or changes its condition.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "top/model.h"

#define WINDOW_NS (10 * NS_PER_S)

enum findings_update {
	UPDATE_NONE,
	UPDATE_INTERIM, /* run the rules on the window so far */
	UPDATE_FINAL,	/* run the rules, and begin a new window */
};

/* All zeros at first. */
struct findings_timer {
	struct window window; /* `by_queue` has all of its rows */
	uint64_t window_ns, since_update_ns;
	uint64_t alarms; /* a hash of the stuck and unhealthy disks at the last update */
	bool has_had_window;
};

/* Call it after each top_model_advance(). */
void findings_timer_observe(struct findings_timer *timer, const struct top_model *model);
enum findings_update findings_timer_due(const struct findings_timer *timer,
					const struct top_model *model);
/* Gives the model its longer span and its findings, from the timer's window. */
void findings_timer_run(struct findings_timer *timer, enum findings_update update,
			struct top_model *model);
/* A stored interval, as the model takes it. */
void live_sample_of_window(const struct window *interval, struct live_sample *sample);
/* Advances the model and does the three steps above. `interval` must have every row. */
void findings_timer_feed(struct findings_timer *timer, struct top_model *model,
			 const struct window *interval);
void findings_timer_free(struct findings_timer *timer);
