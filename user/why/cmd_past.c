// SPDX-License-Identifier: MIT
/* `why --since`. Each step has its worst operations, and the sums of all of them. */
#include <errno.h>

#include "record/print_history.h"
#include "why/cmd.h"
#include "why/line_limit.h"
#include "why/saved.h"

struct run {
	struct invocation *invocation;
	const struct why_options *options;
	const struct why_view *view;
	struct saved_choice choice;
	struct history history;
	struct why_summary summary;
	struct output timeline_output;
	struct event_timeline timeline;
	bool lacks_some, sums_only_listed;
};

static bool is_narrowed(const struct saved_choice *choice)
{
	return choice->over_ns || choice->pid_count || choice->cgroup;
}

static int begin_output(struct run *run)
{
	const char *path = run->options->timeline_path;
	size_t columns;
	int result;

	if (run->invocation->output.stream)
		return 0;
	result = command_open_output(run->invocation, &columns);
	if (result || !path)
		return result;
	result = output_open_whole(&run->timeline_output, path, 0600, &run->invocation->error);
	if (!result)
		event_timeline_begin(
			&run->timeline, run->timeline_output.stream,
			history_range_of(&run->history, 0, run->history.steps->len).since_ns);
	return result;
}

static int by_end(const void *left, const void *right)
{
	const struct operation *a = *(struct operation *const *)left;
	const struct operation *b = *(struct operation *const *)right;

	return (a->unix_ns > b->unix_ns) - (a->unix_ns < b->unix_ns);
}

/* The longest come first in `totals`, so those are the ones within the limit. Returns how many of
 * its operations are not listed. With a choice, `totals` is cut down to those that it matches. */
static uint64_t list_operations(struct run *run, struct operation_totals *totals, uint64_t most)
{
	g_autoptr(GPtrArray) listed = g_ptr_array_new();
	struct operation_totals chosen = { 0 };
	struct line_limit limit = { .most = most };

	for (size_t i = 0; i < totals->worst_count; i++) {
		if (!saved_choice_has(&run->choice, &totals->worst[i]))
			continue;
		operation_totals_add(&chosen, &totals->worst[i]);
		if (line_limit_admits(&limit, &totals->worst[i]))
			g_ptr_array_add(listed, &totals->worst[i]);
	}
	g_ptr_array_sort(listed, by_end);
	for (guint i = 0; i < listed->len; i++) {
		run->view->print_operation(run->invocation->output.stream, listed->pdata[i]);
		if (run->timeline.stream)
			event_timeline_add(&run->timeline, listed->pdata[i]);
	}
	if (is_narrowed(&run->choice)) {
		run->sums_only_listed |= totals->count > totals->worst_count || totals->unexamined;
		operation_totals_free(totals);
		*totals = chosen;
	} else {
		operation_totals_free(&chosen);
	}
	return totals->count - MIN(totals->count, listed->len);
}

/* Those that still wait are listed wherever the recording ends, since no later step has them. */
static int print_step(struct run *run, struct window *window, bool is_end)
{
	const struct snapshot *step = &window->snapshot;
	const uint64_t rate = run->options->per_second;
	const uint64_t most = rate ? rate * MAX(1, step->span_ns / NS_PER_S) : UINT64_MAX;
	struct operation_log *log = &window->operations;
	struct missed_operations missed = { step->unix_ns, step->span_ns, .log = log };
	struct why_summary *summary = &run->summary;
	int result = begin_output(run);

	if (result)
		return result;
	missed.unlisted = list_operations(run, &log->finished, most);
	if (is_end)
		missed.unlisted += list_operations(run, &log->waiting, most);
	else
		operation_totals_free(&log->waiting);
	if (is_end || missed.unlisted || log->finished.unexamined || log->untimed ||
	    log->skipped_probes)
		run->view->print_missed(run->invocation->output.stream, &missed);
	operation_totals_merge(&log->waiting, &summary->log.waiting);
	log->over_ns = MAX(log->over_ns, run->choice.over_ns);
	operation_log_append(&summary->log, log);
	summary->unix_ns = step->unix_ns;
	summary->span_ns += step->span_ns;
	text_copy(summary->hostname, sizeof(summary->hostname), window->node.hostname);
	for (size_t i = 0; i < window->coverage_warnings.count; i++)
		strings_add_unique(&summary->coverage_warnings, window->coverage_warnings.items[i]);
	return command_flush(run->invocation);
}

static int take_step(struct run *run, size_t index)
{
	const struct history_step *step = history_step_at(&run->history, index);
	const bool is_end = index + 1 == run->history.steps->len || step[1].run != step->run;
	struct window *window;
	int result = history_read_step(&run->history, index, &window, &run->invocation->error);

	if (result || !window)
		return result;
	run->lacks_some |= !window->operations.over_ns;
	return window->operations.over_ns ? print_step(run, window, is_end) : 0;
}

static int print_summary(struct run *run)
{
	struct strings *warnings = &run->summary.coverage_warnings;

	if (!run->summary.span_ns)
		return error_set(
			&run->invocation->error, -ENODATA, "not-recorded",
			"applications' operations were not recorded then, as the exporter ran without '--with why'; 'nvmescope slow --since' lists the slow requests");
	history_list_notes(&run->history, true, warnings);
	if (run->lacks_some)
		strings_add(warnings,
			    "some of that time, when the exporter ran without '--with why'");
	if (run->sums_only_listed)
		strings_add(
			warnings,
			"slow operations that the history sums up but does not list; they count without -p, --cgroup and --over");
	run->view->print_summary(run->invocation->output.stream, &run->summary);
	return command_flush(run->invocation);
}

int why_history(struct invocation *invocation, const struct why_options *options)
{
	struct run run = { invocation, options,
			   invocation->as_json ? &why_json_view : &why_text_view,
			   .choice = { options->choice.over_ns, options->choice.pids,
				       options->choice.pid_count, options->cgroup } };
	int result = past_open(&run.history, &options->past, 0, &invocation->error);

	for (size_t i = 0; !result && i < run.history.steps->len; i++)
		result = take_step(&run, i);
	if (!result)
		result = print_summary(&run);
	event_timeline_end(&run.timeline);
	operation_log_free(&run.summary.log);
	strings_free(&run.summary.coverage_warnings);
	history_close(&run.history);
	return output_close(&run.timeline_output, result, &invocation->error);
}
