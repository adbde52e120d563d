// SPDX-License-Identifier: MIT
#include "top/findings_timer.h"

/* Intervals are a little longer or shorter than was asked, and should not miss a step for that. */
#define SLACK_NS (100 * NS_PER_MS)
#define MIN_PAUSE_NS NS_PER_S
#define MAX_STUCK_S 2

int findings_timer_observe(struct findings_timer *timer, const struct topology *topology,
			   const struct top_model *model)
{
	timer->window_ns += model->sample.interval.span_ns;
	timer->unjudged_ns += model->sample.interval.span_ns;
	return evidence_observe(&timer->evidence, topology, &model->health,
				&model->sample.interval);
}

static uint64_t hash_alarms(const struct top_model *model)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < model->tree.count; i++) {
		const struct place *place = &model->tree.places[i];
		uint64_t stuck_s =
			inflight_stuck_ns(&top_model_gauge(model, place)->inflight) / NS_PER_S;
		enum severity severity = place_condition(place, &model->health).severity;

		if (stuck_s || severity != SEVERITY_INFO)
			hash = text_hash(text_hash(hash, place->label.text),
					 severity_name(severity)) +
			       (stuck_s < MAX_STUCK_S ? stuck_s : MAX_STUCK_S);
	}
	return hash;
}

enum sitting findings_timer_due(const struct findings_timer *timer, const struct top_model *model)
{
	if (timer->window_ns + SLACK_NS >= WINDOW_NS)
		return SITTING_FINAL;
	if (timer->unjudged_ns + SLACK_NS < MIN_PAUSE_NS)
		return SITTING_NONE;
	return !timer->has_had_window || hash_alarms(model) != timer->alarms ? SITTING_INTERIM
									     : SITTING_NONE;
}

int findings_timer_run(struct findings_timer *timer, enum sitting sitting, struct snapshot *window,
		       struct top_model *model)
{
	const struct snapshot *now = &model->sample.interval;
	int result = 0;

	snapshot_free(&model->window);
	diagnosis_free(&model->diagnosis);
	window->knows_inflight = now->knows_inflight;
	window->inflight_count = 0;
	for (size_t i = 0; i < now->inflight_count && !result; i++)
		result = snapshot_add_inflight(window, now->inflight[i]);
	/* Most rules need no queues, and each would add up thousands of rows again. */
	if (!result)
		result =
			snapshot_merge(&model->window, window, BY_EVERYTHING & ~(uint32_t)BY_QUEUE);

	timer->evidence.snapshot = &model->window;
	timer->evidence.by_queue = window;
	if (!result)
		result = diagnose(&timer->evidence, &model->diagnosis);
	timer->evidence.by_queue = NULL;
	timer->unjudged_ns = 0;
	timer->alarms = hash_alarms(model);
	if (sitting == SITTING_FINAL) {
		evidence_free(&timer->evidence);
		timer->window_ns = 0;
		timer->has_had_window = true;
	}
	return result;
}

void findings_timer_free(struct findings_timer *timer)
{
	evidence_free(&timer->evidence);
}
