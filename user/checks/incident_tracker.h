/* SPDX-License-Identifier: MIT */
/* Runs the rules on the last ten seconds after each new one, and follows findings over time. */
#pragma once

#include "model/incident.h"
#include "model/window.h"

#define RULES_SPAN_NS (10 * NS_PER_S)
/* A finding that is raised again within this time is the same incident. */
#define INCIDENT_PAUSE_NS (30 * NS_PER_S)
/* After that it is remembered for this long, so that no scrape misses it. */
#define INCIDENT_LINGER_NS (300 * NS_PER_S)
#define MAX_TRACKED_INCIDENTS 256

/* Its times without "unix" are by the tracker's clock. */
struct tracked_incident {
	struct incident incident;
	uint64_t number;			   /* rises with each new incident */
	uint64_t raised_ns[SEVERITY_CRITICAL + 1]; /* when it last had each severity, or 0 */
	uint64_t first_unix_ns;			   /* the end of the first span that raised it */
	/* The end of the oldest interval in the last span that raised it. */
	uint64_t oldest_unix_ns;
	bool has_changed;     /* in more than its end; the caller clears this */
	bool is_closed;	      /* by a step of the clock */
	int64_t heat_balance; /* the times that heat was given as its cause, less the other times */
};

/* All zeros at first. */
struct incident_tracker {
	GPtrArray *windows; /* the oldest first */
	GArray *tracked;
	uint64_t now_ns; /* adds up the spans, so setting the clock does not affect it */
	uint64_t next_number;
};

/* Takes over `window`, and leaves it empty. `activity` is the latest that was read. */
void incident_tracker_add(struct incident_tracker *tracker, struct window *window,
			  const struct node_activity *activity);

#define FOR_EACH_INCIDENT(each, tracker)                                                      \
	for (struct tracked_incident * (each) =                                               \
		     (tracker)->tracked ? (struct tracked_incident *)(tracker)->tracked->data \
					: NULL;                                               \
	     (each) && (each) < (struct tracked_incident *)(tracker)->tracked->data +         \
					(tracker)->tracked->len;                              \
	     (each)++)

/* Whether it had that severity within the time. */
bool tracked_incident_had(const struct incident_tracker *tracker,
			  const struct tracked_incident *tracked, enum severity severity,
			  uint64_t within_ns);

void incident_tracker_free(struct incident_tracker *tracker);
