/* SPDX-License-Identifier: MIT */
/* Turns each second into the history's records, and sums the seconds into its coarser steps. */
#pragma once

#include "record/history_format.h"
#include "record/history_record.h"

struct history_sink {
	/* Returns false if the record was dropped. */
	bool (*add)(void *context, const struct history_record *record, const char *contents);
	void *context;
};

struct step_sum {
	struct window window; /* with no span if it is empty */
	struct slow_log slow;
	uint64_t first, last;
};

/* Set the first three members, and zero the rest. */
struct history_recorder {
	struct history_sink sink;
	uint64_t boot, run; /* these tell apart the node's boots, and the exporter's runs */

	struct step_sum sums[HISTORY_LEVELS]; /* the first is not used */
	uint64_t next_second, end_unix_ns;
	uint64_t sent_topology; /* a hash; clear it if the sink may have lost the topology */
	struct node_states states;
};

/* Whether the span ends a step of that level. Steps end at round times. */
bool history_ends_step(uint64_t begin_unix_ns, uint64_t end_unix_ns, unsigned int level);

/*
 * `window` is about a second long, and has no activity of its own. `activity` is the latest, and
 * is stored every ten seconds.
 */
void history_recorder_add(struct history_recorder *recorder, struct window *window,
			  const struct slow_log *slow, const struct node_activity *activity);
/* `number` is the same for each version of one incident. */
void history_recorder_add_incident(struct history_recorder *recorder, uint64_t number,
				   const struct incident *incident);
/* Ends the sums early, and frees the recorder. */
void history_recorder_finish(struct history_recorder *recorder,
			     const struct node_activity *activity);
