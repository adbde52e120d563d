// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/child.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/signals.h"
#include "cli/trace_options.h"
#include "trace/tracer.h"
#include "view/trace_json.h"
#include "view/trace_text.h"

#define NEVER UINT64_MAX

struct run {
	const struct trace_options *options;
	struct host host;
	struct selection selection;
	struct tracer *tracer;
	struct output output;
	struct child child;
	struct error error;

	struct snapshot last;  /* cumulative, at the previous report */
	struct snapshot total; /* the intervals so far, for the summary */
	uint64_t printed_generation;
};

static uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static int print_text(struct run *run, const char *label, const struct snapshot *snapshot)
{
	struct trace_text style = {
		.by = run->options->by,
		.with_bars = run->options->with_bars,
		.table_rows = run->options->table_rows,
	};

	output_screen_size(&run->output, &style.screen_lines, &style.screen_columns);
	return trace_text_print(run->output.stream, &style, label, snapshot,
				tracer_topology(run->tracer).roster);
}

/* No summary: the lines of a recording add up to the whole run. */
static int report_json(struct run *run, const struct snapshot *interval)
{
	struct topology topology = tracer_topology(run->tracer);
	struct snapshot grouped = { 0 };
	int result = snapshot_merge(&grouped, interval, run->options->by);

	if (!result)
		result = trace_json_print(
			run->output.stream, &grouped,
			topology.generation == run->printed_generation ? NULL : &topology);
	snapshot_free(&grouped);
	run->printed_generation = topology.generation;
	tracer_forget_gone(run->tracer);
	return result;
}

/* Disks that are gone stay in the roster, because the summary describes their queues. */
static int report_text(struct run *run, const struct snapshot *interval, bool is_full, bool is_last)
{
	bool is_only = is_last && !run->total.span_ns;
	int result = snapshot_merge(&run->total, interval, BY_EVERYTHING);

	if (!result && is_full && !is_only)
		result = print_text(run, "interval", interval);
	if (!result && is_last)
		result = print_text(run, "summary", &run->total);
	return result;
}

static int report(struct run *run, bool is_full, bool is_last)
{
	struct snapshot now, interval = { 0 };
	int result = tracer_read(run->tracer, run->options->by, &now, &run->error);

	if (!result) {
		result = snapshot_subtract(&interval, &now, &run->last);
		if (!result)
			result = run->options->as_json
					 ? report_json(run, &interval)
					 : report_text(run, &interval, is_full, is_last);
		result = output_flush(&run->output, result, &run->error);
	}
	snapshot_free(&interval);
	snapshot_free(&run->last);
	run->last = now;
	return result;
}

/* With a command, a request to stop is passed on, and the trace covers its last I/O too. */
static bool should_stop(struct run *run)
{
	if (!run->options->command)
		return signals_stop_requested();
	if (!child_is_running(&run->child))
		return true;
	signals_forward_stop(run->child.pid);
	return false;
}

static int watch(struct run *run)
{
	uint64_t interval = run->options->interval_ns, now = clock_ns(CLOCK_MONOTONIC);
	uint64_t end = run->options->duration_ns ? now + run->options->duration_ns : NEVER;
	uint64_t next = interval ? now + interval : NEVER;

	for (;;) {
		int result = signals_wait(earlier(earlier(next, end), now + TRACER_FOLLOW_NS),
					  fileno(run->output.stream));

		now = clock_ns(CLOCK_MONOTONIC);
		if (result)
			return result;
		if (should_stop(run) || now >= end)
			return report(run, now >= next, true);
		if (now >= next) {
			result = report(run, true, false);
			/* After a stall, one long interval and not a burst of short ones. */
			next += ((clock_ns(CLOCK_MONOTONIC) - next) / interval + 1) * interval;
		} else {
			result = tracer_follow(run->tracer, &run->error);
		}
		if (result)
			return result;
	}
}

static void announce(const struct run *run)
{
	const struct roster *roster = tracer_topology(run->tracer).roster;
	struct strings names = { 0 };
	struct error line;
	char list[192];

	for (size_t i = 0; i < run->selection.remarks.count; i++)
		say(run->selection.remarks.items[i]);
	for (size_t i = 0; i < roster->count; i++)
		if (roster->entries[i].standing == STANDING_TRACED)
			strings_add_unique(&names, roster->entries[i].disk->device);
	strings_summarize(&names, list, sizeof(list));
	error_set(&line, 0, "tracing %s", names.count ? list : "no disk so far");
	say(line.text);
	strings_free(&names);
}

static int start(struct run *run)
{
	const struct trace_options *options = run->options;
	const struct tracer_options tracing = {
		.host = &run->host,
		.selection = &run->selection,
		.stages = options->stages,
		.required_stages = options->named_stages,
		.report_gap = say,
	};
	int result = host_open(&run->host, "/", &run->error);

	for (size_t i = 0; i < options->devices.count && !result; i++)
		result = selection_add(&run->selection, &run->host, options->devices.items[i],
				       &run->error);
	if (!result)
		result = tracer_open(&run->tracer, &tracing, &run->error);
	/* Only now, so that a trace that cannot start leaves an earlier recording whole. */
	if (!result)
		result = output_open(&run->output, options->output_path, &run->error);
	if (result)
		return result;
	signals_catch();
	result = tracer_read(run->tracer, options->by, &run->last, &run->error);
	if (!result)
		announce(run);
	return result;
}

static int start_command(struct run *run)
{
	/* The command's output must not land in the middle of the JSON. */
	bool shares_json = run->options->as_json && run->output.stream == stdout;

	return child_start(&run->child, run->options->command,
			   shares_json ? STDERR_FILENO : STDOUT_FILENO, &run->error);
}

static int trace(const struct trace_options *options)
{
	struct run run = { .options = options };
	int result = start(&run);

	if (!result && options->command)
		result = start_command(&run);
	if (!result)
		result = watch(&run);
	result = output_close(&run.output, result == -EPIPE ? 0 : result, &run.error);
	if (result)
		fail(&run.error);

	snapshot_free(&run.last);
	snapshot_free(&run.total);
	tracer_close(run.tracer);
	selection_free(&run.selection);
	host_close(&run.host);

	/* The end of the trace is no reason to kill the user's command. */
	while (options->command && !should_stop(&run))
		signals_wait(clock_ns(CLOCK_MONOTONIC) + NS_PER_S, -1);
	if (run.child.status)
		return run.child.status;
	return result ? STATUS_FAILURE : STATUS_OK;
}

static int run_trace(int argc, char **argv)
{
	struct trace_options options;
	struct error error;
	int status;

	if (trace_options_parse(argc, argv, &options, &error)) {
		status = fail_usage(&trace_command, &error);
	} else if (options.wants_help) {
		fputs(trace_command.help, stdout);
		status = finish_stdout();
	} else {
		if (options.is_verbose)
			be_verbose();
		status = trace(&options);
	}
	strings_free(&options.devices);
	return status;
}

const struct command trace_command = {
	.name = "trace",
	.summary = "latency per array, drive and hardware queue",
	.help = trace_help,
	.run = run_trace,
};
