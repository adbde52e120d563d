// SPDX-License-Identifier: MIT
#include "top/judge.h"

/* Intervals are a little longer or shorter than was asked, and should not miss a step for that. */
#define SLACK_NS (100 * NS_PER_MS)
#define MIN_PAUSE_NS NS_PER_S
#define MAX_STUCK_S 2

int judge_observe(struct judge *judge, const struct topology *topology, const struct board *board)
{
	judge->window_ns += board->pulse.interval.span_ns;
	judge->unjudged_ns += board->pulse.interval.span_ns;
	return evidence_observe(&judge->evidence, topology, &board->health, &board->pulse.interval);
}

static uint64_t hash_alarms(const struct board *board)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < board->lineup.count; i++) {
		const struct place *place = &board->lineup.places[i];
		uint64_t stuck_s = flight_stuck_ns(&board_gauge(board, place)->flight) / NS_PER_S;
		enum severity severity = place_condition(place, &board->health).severity;

		if (stuck_s || severity != SEVERITY_INFO)
			hash = text_hash(text_hash(hash, place->label.text),
					 severity_name(severity)) +
			       (stuck_s < MAX_STUCK_S ? stuck_s : MAX_STUCK_S);
	}
	return hash;
}

enum sitting judge_due(const struct judge *judge, const struct board *board)
{
	if (judge->window_ns + SLACK_NS >= WINDOW_NS)
		return SITTING_FINAL;
	if (judge->unjudged_ns + SLACK_NS < MIN_PAUSE_NS)
		return SITTING_NONE;
	return !judge->has_had_window || hash_alarms(board) != judge->alarms ? SITTING_INTERIM
									     : SITTING_NONE;
}

int judge_sit(struct judge *judge, enum sitting sitting, struct snapshot *window,
	      struct board *board)
{
	const struct snapshot *now = &board->pulse.interval;
	int result = 0;

	snapshot_free(&board->window);
	diagnosis_free(&board->diagnosis);
	window->knows_flights = now->knows_flights;
	window->flight_count = 0;
	for (size_t i = 0; i < now->flight_count && !result; i++)
		result = snapshot_add_flight(window, now->flights[i]);
	/* Most rules need no queues, and each would add up thousands of rows again. */
	if (!result)
		result =
			snapshot_merge(&board->window, window, BY_EVERYTHING & ~(uint32_t)BY_QUEUE);

	judge->evidence.snapshot = &board->window;
	judge->evidence.by_queue = window;
	if (!result)
		result = diagnose(&judge->evidence, &board->diagnosis);
	judge->evidence.by_queue = NULL;
	judge->unjudged_ns = 0;
	judge->alarms = hash_alarms(board);
	if (sitting == SITTING_FINAL) {
		evidence_free(&judge->evidence);
		judge->window_ns = 0;
		judge->has_had_window = true;
	}
	return result;
}

void judge_free(struct judge *judge)
{
	evidence_free(&judge->evidence);
}
