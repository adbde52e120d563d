// SPDX-License-Identifier: MIT
#include "trace/cmd_slow_past.h"

#include <errno.h>
#include <string.h>

#include "trace/print_slow.h"

struct run {
	struct invocation *invocation;
	const struct slow_query *query;
	const struct slow_view *view;
	struct time_range range;
	struct history history;
	struct strings known_devices; /* those of -d that some step had */
	uint64_t recorded_over_ns;    /* the highest threshold; 0 until a step has had requests */
	bool lacks_some;	      /* some steps were recorded without requests */
};

static bool has_name(const struct disk *disk, const char *name)
{
	name += g_str_has_prefix(name, "/dev/") ? strlen("/dev/") : 0;
	return name[0] && (!strcmp(name, disk->device) || !strcmp(name, disk->name) ||
			   !strcmp(name, disk->controller) || !strcmp(name, disk->serial));
}

/* Lists the `name` of each disk that -d names, or that is below one. */
static void choose_disks(struct run *run, const struct node *node, struct strings *chosen)
{
	const struct strings *names = run->query->devices;

	FOR_EACH_DEVICE(device, node) {
		for (size_t i = 0; i < names->count; i++) {
			if (!has_name(device->disk, names->items[i]))
				continue;
			strings_add_unique(&run->known_devices, names->items[i]);
			strings_add_unique(chosen, device->disk->name);
		}
	}
	for (size_t i = 0; i < chosen->count; i++)
		FOR_EACH_DEVICE(array, node)
			FOR_EACH_DEVICE(member, node)
				if (!strcmp(array->disk->name, chosen->items[i]) &&
				    strings_contain(&array->disk->members, member->disk->device))
					strings_add_unique(chosen, member->disk->name);
}

static bool is_wanted(const struct run *run, const struct strings *chosen,
		      const struct slow_request *request)
{
	const struct row_key *key = &request->key;

	return request->unix_ns >= run->range.since_ns && request->unix_ns <= run->range.until_ns &&
	       request->total_ns > run->query->over_ns &&
	       (!run->query->devices->count ||
		strings_contain(chosen, key->path[0] ? key->path : key->device));
}

static int begin_output(struct run *run)
{
	size_t columns;
	int result;

	if (run->invocation->output.stream)
		return 0;
	result = command_open_output(run->invocation, &columns);
	if (!result)
		run->view->print_heading(run->invocation->output.stream);
	return result;
}

static int print_step(struct run *run, const struct window *window, const struct strings *chosen,
		      bool is_in_range, bool is_last)
{
	const struct slow_log *log = &run->history.reader.slow;
	const struct snapshot *step = &window->snapshot;
	const uint64_t most = run->query->per_second * MAX(1, step->span_ns / NS_PER_S);
	uint64_t wanted = 0, suppressed;
	bool has_missed = is_last;
	int result = begin_output(run);

	if (result)
		return result;
	for (guint i = 0; i < slow_log_count(log); i++)
		if (is_wanted(run, chosen, slow_log_at(log, i)) && wanted++ < most)
			run->view->print_request(run->invocation->output.stream,
						 slow_log_at(log, i));
	suppressed = log->suppressed + wanted - MIN(wanted, most);
	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		has_missed |= step->lost[reason] > 0;
	if (is_in_range && (has_missed || suppressed))
		run->view->print_missed(run->invocation->output.stream, suppressed, step);
	return command_flush(run->invocation);
}

static int take_step(struct run *run, size_t index)
{
	const struct history_step *step = history_step_at(&run->history, index);
	const bool is_last = index + 1 == run->history.steps->len ||
			     step[1].begin_unix_ns >= run->range.until_ns;
	struct strings chosen = { 0 };
	struct window *window;
	int result = history_read_step(&run->history, index, &window, &run->invocation->error);

	if (result || !window)
		return result;
	run->recorded_over_ns = MAX(run->recorded_over_ns, run->history.reader.slow.over_ns);
	run->lacks_some |= !run->history.reader.slow.over_ns;
	choose_disks(run, &window->node, &chosen);
	if (run->history.reader.slow.over_ns && (chosen.count || !run->query->devices->count))
		result = print_step(run, window, &chosen, step->begin_unix_ns < run->range.until_ns,
				    is_last);
	strings_free(&chosen);
	return result;
}

static int check_and_note(const struct run *run, struct error *error)
{
	const struct slow_query *query = run->query;
	struct error note;

	if (!run->recorded_over_ns)
		return error_set(
			error, -ENODATA, "not-recorded",
			"no requests were recorded then: the exporter ran with --lean, or without the device stage");
	for (size_t i = 0; i < query->devices->count; i++)
		if (!strings_contain(&run->known_devices, query->devices->items[i]))
			return error_set(
				error, -ENODEV, "no-such-device",
				"no disk, array or controller had the name or serial '%.64s' then",
				query->devices->items[i]);
	past_say_notes(&run->history, true);
	if (run->lacks_some)
		say("for some of that time, the exporter recorded no requests");
	error_set_text(&note, "only requests over %s were recorded",
		       format_ns((double)run->recorded_over_ns).text);
	if (query->over_ns < run->recorded_over_ns)
		say(note.text);
	return 0;
}

int slow_history(struct invocation *invocation, const struct past_options *past,
		 const struct slow_query *query)
{
	struct run run = { invocation, query,
			   invocation->as_json ? &slow_json_view : &slow_past_view,
			   .range = past->range };
	struct past_options wider = *past;
	int result;

	/* A request that ends while a step is being read is kept with the next step. */
	wider.range.until_ns = MIN(past->range.until_ns + NS_PER_S / 2, INT64_MAX);
	result = past_open(&run.history, &wider, 0, &invocation->error);
	for (size_t i = 0; !result && i < run.history.steps->len; i++)
		result = take_step(&run, i);
	if (!result)
		result = check_and_note(&run, &invocation->error);
	strings_free(&run.known_devices);
	history_close(&run.history);
	return result;
}
