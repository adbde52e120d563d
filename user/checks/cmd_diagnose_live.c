// SPDX-License-Identifier: MIT
#include "checks/cmd_diagnose_live.h"

#define LOOK_NS (200 * NS_PER_MS)
#define SLOW_OPERATION_NS (50 * NS_PER_MS)
#define INTERVAL_NS NS_PER_S /* over which rates are taken */

/*
 * Two traces run side by side. In a single trace, every size and cgroup would need a row for each
 * stage of each hardware queue, and 24 drives with 128 queues would use up the rows at once.
 */
#define WHOLE_FEATURES                                                                         \
	(BIT(STAGE_TARGET) | BIT(STAGE_ARRAY) | BIT(STAGE_DEVICE) | BIT(FEATURE_MIRROR) |      \
	 BIT(FEATURE_BACKGROUND) | BIT(FEATURE_ERRORS) | BIT(FEATURE_TCP) | BIT(FEATURE_WHY) | \
	 BY_SIZE | BY_CGROUP | BY_INITIATOR)
#define QUEUE_FEATURES \
	(BIT(STAGE_QUEUE) | BIT(STAGE_DEVICE) | BIT(STAGE_COMPLETE) | BIT(FEATURE_CPU) | BY_QUEUE)

/* add_second_warnings() prints the warnings that the first trace has not printed. */
static void keep_quiet(const char *warning)
{
	(void)warning;
}

static void add_second_warnings(struct live_source *live, const struct window *second)
{
	for (size_t i = 0; i < second->coverage_warnings.count; i++) {
		const char *warning = second->coverage_warnings.items[i];

		if (strings_contain(&live->window.coverage_warnings, warning))
			continue;
		if (!strings_contain(&live->said, warning))
			say(warning);
		strings_add_unique(&live->said, warning);
		strings_add(&live->window.coverage_warnings, warning);
	}
}

static void describe_second_trace(struct live_source *live)
{
	struct window second = { 0 };

	live_window_describe(live->queues, DETAIL_DISKS, &second);
	live->window.by_queue_features = window_measured(&second);
	add_second_warnings(live, &second);
	window_free(&second);
}

static void look(struct live_source *live, enum node_detail detail)
{
	struct session *session = &live->session;

	tracer_add_inflight(session->tracer, &live->window.snapshot);
	live_window_describe(session->tracer, detail, &live->window);
	describe_second_trace(live);
}

static int end_interval(struct live_source *live, enum node_detail detail)
{
	int result = session_window(&live->session, detail, &live->window);

	if (result)
		return result;
	describe_second_trace(live);
	return 0;
}

/* Health is read only at the start and the end. Changes in between show up as events. */
static int begin(struct live_source *live)
{
	struct session *session = &live->session;
	int result;

	look(live, DETAIL_ARRAYS);
	node_activity_begin(&live->baseline, &session->host);
	blocked_threads_read(session->host.root, &live->baseline.blocked);
	result = tracer_read(live->queues, &live->queues_at_begin, &session->error);
	if (result)
		return result;
	result = session_begin(session);
	live->has_begun = true;
	live->next_look_ns = session->begin_ns + LOOK_NS;
	live->interval_end_ns = session->begin_ns + INTERVAL_NS;
	return result;
}

static int end(struct live_source *live)
{
	struct session *session = &live->session;
	struct snapshot at_end = { 0 }, by_queue = { 0 };
	struct node_activity activity = { 0 };
	int result = tracer_read(live->queues, &at_end, &session->error);

	live->has_ended = true;
	if (result) {
		snapshot_free(&at_end);
		return result;
	}
	snapshot_subtract(&by_queue, &at_end, &live->queues_at_begin);
	node_activity_end(&live->baseline, &session->host, &activity);
	snapshot_free(&at_end);
	result = end_interval(live, DETAIL_ARRAYS);
	live->window.by_queue = by_queue;
	live->window.activity = activity;
	return result;
}

static int wait_and_look(struct live_source *live)
{
	struct session *session = &live->session;
	int result;

	do {
		if (session_is_over(session))
			return end(live);
		result = session_wait(session, live->next_look_ns);
		if (result)
			return result;
		result = tracer_follow(live->queues, &session->error);
		if (result)
			return result;
	} while (clock_ns(CLOCK_MONOTONIC) < live->next_look_ns);
	if (clock_ns(CLOCK_MONOTONIC) >= live->interval_end_ns) {
		live->interval_end_ns = clock_ns(CLOCK_MONOTONIC) + INTERVAL_NS;
		result = end_interval(live, DETAIL_DISKS);
	} else {
		look(live, DETAIL_DISKS);
	}
	live->next_look_ns = clock_ns(CLOCK_MONOTONIC) + LOOK_NS;
	return result;
}

static int next_window(struct source *source, struct window **window, struct error *error)
{
	struct live_source *live = (struct live_source *)source;
	int result;

	window_free(&live->window);
	*window = live->has_ended ? NULL : &live->window;
	if (live->has_ended)
		return 0;
	result = live->has_begun ? wait_and_look(live) : begin(live);
	if (result)
		*error = live->session.error;
	return result;
}

int live_source_open(struct live_source *live, const struct session_options *options)
{
	const struct tracer_options whole = { .only_failures = true,
					      .features = WHOLE_FEATURES,
					      .is_brief = true,
					      .smart.is_on = !options->skips_health,
					      .why.over_ns = SLOW_OPERATION_NS };
	const struct tracer_options queues = { .host = &live->session.host,
					       .selection = &live->session.selection,
					       .only_failures = true,
					       .features = QUEUE_FEATURES,
					       .report_coverage_warning = keep_quiet };
	int result;

	*live = (struct live_source){ .source = { next_window, .name = "the trace" } };
	result = session_open(&live->session, options, whole);
	if (result)
		return result;
	return tracer_open(&live->queues, &queues, &live->session.error);
}

int live_source_close(struct live_source *live, int result)
{
	window_free(&live->window);
	strings_free(&live->said);
	baseline_free(&live->baseline);
	snapshot_free(&live->queues_at_begin);
	tracer_close(live->queues);
	return session_close(&live->session, result);
}
