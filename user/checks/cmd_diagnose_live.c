// SPDX-License-Identifier: MIT
#include "checks/cmd_diagnose_live.h"

#include "checks/evidence_json.h"

#define LOOK_NS (200 * NS_PER_MS)
#define INTERVAL_NS NS_PER_S /* over which rates are taken */

/*
 * Two traces run side by side. In one, every size and cgroup would need a row for each stage of
 * each hardware queue, and 24 drives with 128 queues would use up the rows at once.
 */
#define WHOLE_FEATURES                                                                    \
	(BIT(STAGE_TARGET) | BIT(STAGE_ARRAY) | BIT(STAGE_DEVICE) | BIT(FEATURE_MIRROR) | \
	 BIT(FEATURE_BACKGROUND) | BIT(FEATURE_ERRORS) | BY_SIZE | BY_CGROUP | BY_INITIATOR)
#define QUEUE_FEATURES \
	(BIT(STAGE_QUEUE) | BIT(STAGE_DEVICE) | BIT(STAGE_COMPLETE) | BIT(FEATURE_CPU) | BY_QUEUE)

int coverage_warnings_collect(struct strings *coverage_warnings, const struct strings *more,
			      bool were_said)
{
	int result = 0;

	for (size_t i = 0; i < more->count && !result; i++) {
		if (strings_contain(coverage_warnings, more->items[i]))
			continue;
		if (!were_said)
			say(more->items[i]);
		result = strings_add(coverage_warnings, more->items[i]);
	}
	return result;
}

static void keep_coverage_warning(const char *gap)
{
	(void)gap;
}

static int open_queues(struct node_watch *watch)
{
	struct session *session = &watch->session;
	const struct tracer_options options = { .host = &session->host,
						.selection = &session->selection,
						.only_failures = true,
						.features = QUEUE_FEATURES,
						.report_coverage_warning = keep_coverage_warning };

	return tracer_open(&watch->queues, &options, &session->error);
}

/* `moment` gets what is in flight. Health is read only at the ends: between them, events show. */
static int look(struct node_watch *watch, bool with_health, struct snapshot *moment)
{
	struct session *session = &watch->session;
	int result = tracer_add_inflight(session->tracer, moment, &session->error);
	struct topology whole = tracer_topology(session->tracer);
	struct topology queues = tracer_topology(watch->queues);
	struct health *health = with_health ? &watch->health : NULL;

	if (health)
		health_free(health);
	watch->evidence.measured |= evidence_features(&queues);
	if (!result &&
	    ((health && health_read(&whole, health)) ||
	     evidence_observe(&watch->evidence, &whole, health, moment) ||
	     evidence_add_unmatched(&watch->evidence, queues.coverage_warnings) ||
	     coverage_warnings_collect(&watch->coverage_warnings, whole.coverage_warnings, true) ||
	     coverage_warnings_collect(&watch->coverage_warnings, queues.coverage_warnings, false)))
		result = error_no_memory(&session->error);
	return result;
}

static int glance(struct node_watch *watch, bool with_health)
{
	struct snapshot moment = { 0 };
	int result = look(watch, with_health, &moment);

	snapshot_free(&moment);
	return result;
}

/* A look that also adds the I/O since the last such look to the span. */
static int end_interval(struct node_watch *watch, bool with_health)
{
	struct snapshot interval;
	int result = session_interval(&watch->session, &interval);

	if (!result)
		result = look(watch, with_health, &interval);
	if (!result && snapshot_merge(&watch->whole, &interval, BY_EVERYTHING))
		result = error_no_memory(&watch->session.error);
	snapshot_free(&interval);
	return result;
}

static int begin(struct node_watch *watch)
{
	struct session *session = &watch->session;
	int result = glance(watch, true);

	watch->evidence.has_chosen_devices = session->selection.names.count;
	if (!result && (live_evidence_begin(&watch->baseline, &session->host) ||
			blocked_threads_read(session->host.root, &watch->baseline.blocked)))
		result = error_no_memory(&session->error);
	if (!result)
		result = tracer_read(watch->queues, &watch->queues_at_begin, &session->error);
	return result ? result : session_begin(session);
}

static int wait_until_over(struct node_watch *watch)
{
	struct session *session = &watch->session;
	uint64_t next = session->begin_ns + LOOK_NS;
	uint64_t interval_end = session->begin_ns + INTERVAL_NS;
	int result = 0;

	while (!result && !session_is_over(session)) {
		result = session_wait(session, next);
		if (!result)
			result = tracer_follow(watch->queues, &session->error);
		if (result || clock_ns(CLOCK_MONOTONIC) < next)
			continue;
		if (clock_ns(CLOCK_MONOTONIC) >= interval_end) {
			interval_end = clock_ns(CLOCK_MONOTONIC) + INTERVAL_NS;
			result = end_interval(watch, false);
		} else {
			result = glance(watch, false);
		}
		next = clock_ns(CLOCK_MONOTONIC) + LOOK_NS;
	}
	return result;
}

static int end(struct node_watch *watch)
{
	struct session *session = &watch->session;
	struct snapshot queues_at_end = { 0 };
	int result = tracer_read(watch->queues, &queues_at_end, &session->error);

	if (!result &&
	    (snapshot_subtract(&watch->by_queue, &queues_at_end, &watch->queues_at_begin) ||
	     live_evidence_end(&watch->baseline, &session->host, &watch->evidence)))
		result = error_no_memory(&session->error);
	snapshot_free(&queues_at_end);
	watch->evidence.snapshot = &watch->whole;
	watch->evidence.by_queue = &watch->by_queue;
	return result ? result : end_interval(watch, true);
}

int node_watch_run(struct node_watch *watch, const struct session_options *options)
{
	const struct tracer_options tracing = { .only_failures = true, .features = WHOLE_FEATURES };
	int result;

	*watch = (struct node_watch){ 0 };
	result = session_open(&watch->session, options, tracing);
	if (!result)
		result = open_queues(watch);
	if (!result)
		result = begin(watch);
	if (!result)
		result = wait_until_over(watch);
	return result ? result : end(watch);
}

int node_watch_print(const struct node_watch *watch, FILE *stream)
{
	struct topology whole = tracer_topology(watch->session.tracer);
	const struct topology queues = tracer_topology(watch->queues);

	whole.coverage_warnings = &watch->coverage_warnings;
	return evidence_json_print(stream, &watch->evidence, &whole, &queues, &watch->health);
}

int node_watch_close(struct node_watch *watch, int result)
{
	strings_free(&watch->coverage_warnings);
	health_free(&watch->health);
	evidence_free(&watch->evidence);
	baseline_free(&watch->baseline);
	snapshot_free(&watch->by_queue);
	snapshot_free(&watch->whole);
	snapshot_free(&watch->queues_at_begin);
	tracer_close(watch->queues);
	return session_close(&watch->session, result);
}
