/* SPDX-License-Identifier: MIT */
/* The ways of running `top`, and what they share. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "record/cmd_past.h"
#include "top/findings_timer.h"
#include "top/screen.h"
#include "trace/choice.h"
#include "trace/cmd_session.h"

struct top_options {
	struct session_options session;
	struct past_options past;
	struct choice choice;
	uint64_t interval_ns; /* 0 if it was not given */
	const char *recording;
	struct filter_places places;
};

struct top {
	struct top_model model;
	struct findings_timer timer;
	struct controls controls;
	struct filter_feed *filter; /* NULL for a recording */
	enum playback playback;
	uint64_t end_ns;
};

/* Each returns the exit status. */
int top_live(const struct top_options *options);
int top_replay(const struct top_options *options);
int top_history(const struct top_options *options);

/* Takes over the terminal. */
int top_open(struct top *top, const struct top_options *options, struct error *error);
void top_close(struct top *top);

void top_draw(struct top *top);
/* Handles one key. Waits until the deadline or for a tenth of a second, whichever is sooner. */
void top_handle_key(struct top *top, uint64_t deadline_ns);
/* Whether the model should get its next interval, which was due at `due_ns`. */
bool top_takes_interval(struct top *top, uint64_t due_ns);
bool top_is_over(const struct top *top);
