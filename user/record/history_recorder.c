// SPDX-License-Identifier: MIT
#include "record/history_recorder.h"

#include "model/clock_step.h"

bool history_ends_step(uint64_t begin_unix_ns, uint64_t end_unix_ns, unsigned int level)
{
	return begin_unix_ns / history_step_ns(level) != end_unix_ns / history_step_ns(level);
}

static bool send_record(const struct history_recorder *recorder, struct history_record record,
			const GString *contents)
{
	g_autoptr(GString) stored = g_string_new(NULL);

	history_compress(stored, contents->str, contents->len);
	record.size = stored->len;
	return recorder->sink.add(recorder->sink.context, &record, stored->str);
}

/* As in a recording, steps can be added up only if these are the same. */
static uint64_t setup_of(const struct history_recorder *recorder, const struct window *window)
{
	return text_hash(text_hash(recorder->boot + window->features, window->node.hostname),
			 window->node.kernel);
}

static void send_topology(struct history_recorder *recorder, const struct window *window)
{
	const uint64_t hash = history_topology_hash(window);
	const struct history_record record = { HISTORY_TOPOLOGY, .boot = recorder->boot,
					       .run = recorder->run,
					       .setup = setup_of(recorder, window) };
	g_autoptr(GString) contents = NULL;

	if (hash == recorder->sent_topology)
		return;
	contents = g_string_new(NULL);
	history_topology_write(contents, window);
	if (send_record(recorder, record, contents))
		recorder->sent_topology = hash;
}

/* A sink that has no room for the topology has none for the step, and counts that. */
static void send_step(struct history_recorder *recorder, unsigned int level,
		      const struct step_sum *step)
{
	const struct window *window = &step->window;
	const struct history_record record = {
		HISTORY_STEP,
		level,
		.first = step->first,
		.last = step->last,
		.begin_unix_ns =
			level ? window->begin_unix_ns : snapshot_begin_ns(&window->snapshot),
		.end_unix_ns = window->snapshot.unix_ns,
	};
	g_autoptr(GString) contents = g_string_new(NULL);

	send_topology(recorder, window);
	history_step_write(contents, window, &step->slow);
	send_record(recorder, record, contents);
}

static void add_to_sum(struct step_sum *sum, struct window *window, const struct slow_log *slow,
		       uint64_t first, uint64_t last)
{
	if (!sum->window.snapshot.span_ns)
		sum->first = first;
	sum->last = last;
	window_add(&sum->window, window);
	snapshot_limit_owners(&sum->window.snapshot, HISTORY_OWNER_ROWS);
	slow_log_merge(&sum->slow, slow);
}

static void end_sums(struct history_recorder *recorder, const struct node_activity *activity,
		     bool ends_all)
{
	for (unsigned int level = 1; level < HISTORY_LEVELS; level++) {
		struct step_sum *sum = &recorder->sums[level];
		struct window *window = &sum->window;

		if (!window->snapshot.span_ns)
			continue;
		if (!ends_all &&
		    !history_ends_step(window->begin_unix_ns, window->snapshot.unix_ns, level))
			return;
		window->is_sum = true;
		window->activity = *activity;
		send_step(recorder, level, sum);
		window->activity = (struct node_activity){ 0 };
		if (level < COARSEST_LEVEL) {
			struct step_sum *coarser = sum + 1;
			const bool is_first = !coarser->window.snapshot.span_ns;

			add_to_sum(coarser, window, &sum->slow, sum->first, sum->last);
			if (is_first)
				coarser->window.begin_unix_ns = window->begin_unix_ns;
		}
		window_free(window);
		slow_log_free(&sum->slow);
	}
}

static void send_events(struct history_recorder *recorder, const struct window *window)
{
	const struct history_record record = { HISTORY_EVENT,
					       .end_unix_ns = window->snapshot.unix_ns };
	g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct node_event));

	node_states_update(&recorder->states, &window->node, record.end_unix_ns, events);
	for (guint i = 0; i < events->len; i++) {
		g_autoptr(GString) contents = g_string_new(NULL);

		history_event_write(contents, &g_array_index(events, struct node_event, i));
		send_record(recorder, record, contents);
	}
}

void history_recorder_add(struct history_recorder *recorder, struct window *window,
			  const struct slow_log *slow, const struct node_activity *activity)
{
	const uint64_t begin_unix_ns = snapshot_begin_ns(&window->snapshot);
	const uint64_t second = recorder->next_second++;
	struct step_sum borrowed = { *window, *slow, second, second };

	/* A step's start and end must be by one clock. */
	if (!time_follows(begin_unix_ns, recorder->end_unix_ns))
		end_sums(recorder, activity, true);
	recorder->end_unix_ns = window->snapshot.unix_ns;
	if (history_ends_step(begin_unix_ns, recorder->end_unix_ns, 1))
		borrowed.window.activity = *activity;
	send_step(recorder, 0, &borrowed);
	send_events(recorder, window);
	add_to_sum(&recorder->sums[1], window, slow, second, second);
	end_sums(recorder, activity, false);
}

void history_recorder_add_incident(struct history_recorder *recorder, uint64_t number,
				   const struct incident *incident)
{
	const struct history_record record = { HISTORY_INCIDENT,
					       .begin_unix_ns = incident->begin_unix_ns,
					       .end_unix_ns = incident->end_unix_ns,
					       .key = recorder->run + number };
	g_autoptr(GString) contents = g_string_new(NULL);

	history_incident_write(contents, incident);
	send_record(recorder, record, contents);
}

void history_recorder_finish(struct history_recorder *recorder,
			     const struct node_activity *activity)
{
	end_sums(recorder, activity, true);
	node_states_free(&recorder->states);
}
