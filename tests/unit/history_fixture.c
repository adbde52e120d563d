// SPDX-License-Identifier: MIT
#include "history_fixture.h"

#include "support.h"

int history_setup(void **state)
{
	struct history_fixture *fixture = g_new0(struct history_fixture, 1);
	struct window *window;
	void *node;

	*state = fixture;
	if (tree_setup(&fixture->root) || node_setup(&node))
		return -1;
	fixture->node = node;
	fixture->dir = path_of("%s/history", (const char *)fixture->root);
	fixture->now_ns = FIXTURE_BEGIN_NS;
	fixture->seed = 1;
	window = &fixture->node->window;
	window->features = window->measured = DEFAULT_STAGES;
	window->node.knows_health = true;
	WRITE(window->node.hostname, "node7");
	node_activity_free(&window->activity);
	node_drive(node, 0);
	node_drive(node, 1);
	return 0;
}

int history_teardown(void **state)
{
	struct history_fixture *fixture = *state;
	void *node = fixture->node;

	history_close(&fixture->history);
	node_teardown(&node);
	tree_teardown(&fixture->root);
	g_free(fixture);
	return 0;
}

struct device *fixture_drive(const struct history_fixture *fixture, size_t index)
{
	return &fixture->node->window.node.devices[index];
}

static bool append_record(void *batch, const struct history_record *record, const char *contents)
{
	g_string_append_len(batch, (const char *)record, sizeof(*record));
	g_string_append_len(batch, contents, (gssize)record->size);
	return true;
}

void fixture_start(struct history_fixture *fixture, uint64_t boot, uint64_t most_bytes)
{
	fixture->batch = g_string_new(NULL);
	fixture->tracker = (struct incident_tracker){ 0 };
	fixture->recorder = (struct history_recorder){ { append_record, fixture->batch },
						       boot,
						       .run = random_next(&fixture->seed) << 32 };
	history_store_init(&fixture->store, fixture->dir.text, most_bytes);
}

static void record_second(struct history_fixture *fixture, struct window *copy)
{
	struct window *window = &fixture->node->window;

	fixture->now_ns += NS_PER_S;
	window->snapshot.span_ns = NS_PER_S;
	window->snapshot.unix_ns = fixture->now_ns;
	fixture->slow.over_ns = DEFAULT_SLOW_OVER_NS;
	history_recorder_add(&fixture->recorder, window, &fixture->slow, &window->activity);
	if (copy)
		window_add(copy, window);
	slow_log_free(&fixture->slow);
	node_rest(fixture->node);
}

void fixture_end_second(struct history_fixture *fixture)
{
	record_second(fixture, NULL);
}

void fixture_judge_second(struct history_fixture *fixture)
{
	struct window copy = { 0 };

	record_second(fixture, &copy);
	incident_tracker_add(&fixture->tracker, &copy, &fixture->node->window.activity);
	FOR_EACH_INCIDENT(tracked, &fixture->tracker)
		if (tracked->incident.finding.severity)
			history_recorder_add_incident(&fixture->recorder, tracked->number,
						      &tracked->incident);
}

void fixture_run_calmly(struct history_fixture *fixture, unsigned int seconds)
{
	while (seconds--) {
		FOR_EACH_DEVICE(drive, &fixture->node->window.node)
			node_io(fixture->node, drive, IO(1000, 100 * US));
		fixture_judge_second(fixture);
	}
}

struct store_outcome fixture_flush(struct history_fixture *fixture)
{
	const struct store_outcome outcome =
		history_store_add(&fixture->store, fixture->batch->str, fixture->batch->len);

	g_string_truncate(fixture->batch, 0);
	return outcome;
}

void fixture_stop(struct history_fixture *fixture)
{
	history_recorder_finish(&fixture->recorder, &fixture->node->window.activity);
	fixture_flush(fixture);
	history_store_free(&fixture->store);
	incident_tracker_free(&fixture->tracker);
	g_string_free(fixture->batch, true);
}

struct history *fixture_select(struct history_fixture *fixture, struct time_range range,
			       unsigned int level)
{
	struct error error;

	history_close(&fixture->history);
	if (history_open(&fixture->history, fixture->dir.text, &error) ||
	    history_select(&fixture->history, range, level, &error))
		fail_msg("%s", error.text);
	return &fixture->history;
}

struct window fixture_sum(struct history_fixture *fixture)
{
	struct history_source steps =
		history_source(&fixture->history, 0, fixture->history.steps->len);
	struct window sum;
	struct error error;

	assert_int_equal(source_sum(&steps.source, NULL, &sum, &error), 0);
	return sum;
}
