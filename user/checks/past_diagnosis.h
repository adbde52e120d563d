/* SPDX-License-Identifier: MIT */
/* The findings over a span of the history, with the incidents that a long span averages away. */
#pragma once

#include "checks/diagnose.h"
#include "record/history.h"

/* What the selected range holds besides its steps. */
struct past_context {
	GArray *incidents, *events;
	struct node latest; /* the disks as they were last recorded */
	uint64_t latest_boot;
};

/* Call past_context_free() whatever the result. */
int past_context_read(struct past_context *context, struct history *history, struct error *error);
/* Call it last: adds a sentence to each incident whose subject has another name by now. */
void past_context_note_renamings(struct past_context *context);
void past_context_free(struct past_context *context);

/*
 * For the diagnosis of `sum`, which adds up the steps from `first` to before `end`: gives its
 * findings their times, and adds those that were raised only for a part of the span.
 */
void diagnosis_add_incidents(struct diagnosis *diagnosis, const struct window *sum,
			     const struct past_context *context, const struct history *history,
			     size_t first, size_t end);

/*
 * An incident is stored even if the steps around it were dropped. Adds those that are in none of
 * `parts`, which has the struct time_range of each sum.
 */
void diagnosis_add_incidents_in_gaps(struct diagnosis *diagnosis,
				     const struct past_context *context, const GArray *parts);

/* Time that was not recorded rules out "nothing wrong". Call it after reading the steps. */
void diagnosis_note_gaps(struct diagnosis *diagnosis, const struct history *history);

/* All of the selected steps. Each part is judged by itself, so no two drives are ever added up. */
int diagnose_past(struct history *history, const struct past_context *context,
		  struct diagnosis *diagnosis, struct strings *coverage_warnings,
		  struct error *error);
