/* SPDX-License-Identifier: MIT */
/*
 * When the board's findings are renewed. An interval has too few samples, so they cover a window of
 * ten seconds. A window is also judged while it grows if it is the first, or if a disk hangs,
 * recovers or changes its condition.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "top/board.h"

#define WINDOW_NS (10 * NS_PER_S)

enum sitting {
	SITTING_NONE,
	SITTING_INTERIM, /* judge the window so far */
	SITTING_FINAL,	 /* judge it, and begin another */
};

/* All zeros at first. */
struct judge {
	struct evidence evidence;
	uint64_t window_ns, unjudged_ns;
	uint64_t alarms; /* a hash of them, at the last sitting */
	bool has_had_window;
};

/* Call it after each board_advance(). */
int judge_observe(struct judge *judge, const struct topology *topology, const struct board *board);
enum sitting judge_due(const struct judge *judge, const struct board *board);
/* Gives the board its window and findings. `window` gets what is in flight on the board. */
int judge_sit(struct judge *judge, enum sitting sitting, struct snapshot *window,
	      struct board *board);
void judge_free(struct judge *judge);
