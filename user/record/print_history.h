/* SPDX-License-Identifier: MIT */
/* Incidents, events, gaps and the history's extent, as text and as JSON. */
#pragma once

#include <stdio.h>

#include "record/history.h"

/* "2025-01-31T03:15:02Z", which --since takes. */
struct figure format_second(uint64_t unix_ns);
/* "2025-01-31T03:15:02Z to 2025-01-31T03:20:00Z" */
struct phrase time_range_phrase(struct time_range range);
/* "from 2025-01-31T03:15:02Z, for 6 s" */
struct phrase incident_time_phrase(const struct incident *incident);
/* "not recorded: A to B (2 min): the exporter was not running" */
struct phrase history_gap_phrase(const struct history_gap *gap);

/* Sentences on what the selected steps lack, or have beyond the range. Call it after reading them.
 */
void history_list_notes(const struct history *history, bool with_gaps, struct strings *notes);

/* What happened in the selected range. */
struct history_contents {
	const struct history *history;
	const char *hostname;
	const GArray *incidents, *events;
};

/* With `with_evidence`, each incident has its sentences. */
void history_print_contents(FILE *stream, const struct history_contents *contents,
			    bool with_evidence, size_t columns);
void history_add_contents_json(struct json document, const struct history_contents *contents);

/* How much is held in steps of each length. */
void history_print_steps(FILE *stream, const struct history *history, size_t columns);
void history_add_steps_json(struct json document, const struct history *history);
