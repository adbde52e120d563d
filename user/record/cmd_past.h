/* SPDX-License-Identifier: MIT */
/* --since, --until and --history, for each command that can look back. */
#pragma once

#include "record/history.h"
#include "util/command.h"

/* All zeros at first. */
struct past_options {
	const char *since, *until, *dir;
	struct time_range range; /* from past_options_check() */
};

/* Option rows for a command whose options have a `struct past_options past`. */
#define OPT_PAST(since_help)                                                                \
	OPT_TEXT("since", past.since, "TIME",                                               \
		 since_help ": 10m, 2h or 3d ago, 03:15 local time, or RFC 3339",           \
		 .repeat = REPEAT_REFUSED),                                                 \
		OPT_TEXT("until", past.until, "TIME", "and up to this time (default: now)", \
			 .repeat = REPEAT_REFUSED),                                         \
		OPT_TEXT("history", past.dir, "DIR",                                        \
			 "where the history is (default: " DEFAULT_HISTORY_DIR ")",         \
			 .file = OPTION_HISTORY_DIR)

/* Finds the range, which is all time without --since and --until. */
int past_options_read(struct invocation *invocation, struct past_options *past);
/*
 * The same for a command that is live without --since. `conflicts` names the options that were
 * given and cannot be used with it, or is NULL.
 */
int past_options_check(struct invocation *invocation, struct past_options *past,
		       const char *conflicts);

const char *past_dir(const struct past_options *past);
/* Opens and selects. It fails if nothing was recorded then. Call history_close() in any case. */
int past_open(struct history *history, const struct past_options *past, unsigned int level,
	      struct error *error);
/* Also succeeds, with no step, if the span has only incidents. */
int past_open_with_incidents(struct history *history, const struct past_options *past,
			     unsigned int level, struct error *error);
/* Prints history_list_notes() on standard error. */
void past_say_notes(const struct history *history, bool with_gaps);
