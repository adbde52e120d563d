// SPDX-License-Identifier: MIT
#include "top/findings_timer.h"

/* An interval can be slightly shorter than requested. That must not delay the findings. */
#define SLACK_NS (100 * NS_PER_MS)
#define MIN_PAUSE_NS NS_PER_S
#define MAX_STUCK_S 2

void findings_timer_observe(struct findings_timer *timer, const struct top_model *model)
{
	timer->window_ns += model->sample.window.snapshot.span_ns;
	timer->since_update_ns += model->sample.window.snapshot.span_ns;
	window_observe(&timer->window, &model->sample.window);
}

static uint64_t hash_alarms(const struct top_model *model)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < model->tree.count; i++) {
		const struct place *place = &model->tree.places[i];
		uint64_t stuck_s =
			inflight_stuck_ns(&top_model_stats(model, place)->inflight) / NS_PER_S;
		enum severity severity =
			place_condition(place, &model->sample.window.node).severity;

		if (stuck_s || severity != SEVERITY_INFO)
			hash = text_hash(text_hash(hash, place->label.text),
					 severity_name(severity)) +
			       (stuck_s < MAX_STUCK_S ? stuck_s : MAX_STUCK_S);
	}
	return hash;
}

enum findings_update findings_timer_due(const struct findings_timer *timer,
					const struct top_model *model)
{
	if (timer->window_ns + SLACK_NS >= WINDOW_NS)
		return UPDATE_FINAL;
	if (timer->since_update_ns + SLACK_NS < MIN_PAUSE_NS)
		return UPDATE_NONE;
	return !timer->has_had_window || hash_alarms(model) != timer->alarms ? UPDATE_INTERIM
									     : UPDATE_NONE;
}

void findings_timer_run(struct findings_timer *timer, enum findings_update update,
			struct top_model *model)
{
	const struct snapshot *now = &model->sample.window.snapshot;
	struct window *window = &timer->window;

	diagnosis_free(&model->diagnosis);
	window->by_queue.knows_inflight = now->knows_inflight;
	window->by_queue.inflight_count = 0;
	for (size_t i = 0; i < now->inflight_count; i++)
		snapshot_add_inflight(&window->by_queue, now->inflight[i]);
	snapshot_free(&model->window);
	/* Most rules need no queues, and each would add up thousands of rows again. */
	snapshot_merge(&window->snapshot, &window->by_queue, BY_EVERYTHING & ~(uint32_t)BY_QUEUE);
	diagnose(window, &model->diagnosis);
	model->window = window->snapshot;
	window->snapshot = (struct snapshot){ 0 };
	timer->since_update_ns = 0;
	timer->alarms = hash_alarms(model);
	if (update == UPDATE_FINAL) {
		window_free(window);
		timer->window_ns = 0;
		timer->has_had_window = true;
	}
}

void live_sample_of_window(const struct window *interval, struct live_sample *sample)
{
	*sample = (struct live_sample){ .has_queues = interval->features & BY_QUEUE,
					.has_all_stages = true };
	window_observe(&sample->window, interval);
	snapshot_merge(&sample->window.snapshot, &interval->snapshot,
		       BY_DEVICE | BY_OP | BY_PROCESS | BY_FILE);
	tcp_state_free(&sample->window.snapshot.tcp);
	tcp_state_merge(&sample->window.snapshot.tcp, &interval->snapshot.tcp, true);
	loads_add_snapshot(&sample->loads, &interval->snapshot);
}

void findings_timer_feed(struct findings_timer *timer, struct top_model *model,
			 const struct window *interval)
{
	struct live_sample sample;
	enum findings_update update;

	live_sample_of_window(interval, &sample);
	top_model_advance(model, &sample);
	findings_timer_observe(timer, model);
	snapshot_merge(&timer->window.by_queue, &interval->snapshot, BY_EVERYTHING);
	update = interval->is_sum ? UPDATE_FINAL : findings_timer_due(timer, model);
	if (update != UPDATE_NONE)
		findings_timer_run(timer, update, model);
	/* The recording of a `diagnose` is one whole window, with more than top itself reads. */
	if (interval->is_sum) {
		diagnosis_free(&model->diagnosis);
		diagnose(interval, &model->diagnosis);
	}
}

void findings_timer_free(struct findings_timer *timer)
{
	window_free(&timer->window);
}
