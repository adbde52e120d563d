// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "cli/session.h"
#include "cli/trace_options.h"
#include "view/trace_json.h"
#include "view/trace_text.h"

struct run {
	const struct trace_options *options;
	struct session session;
	struct snapshot total; /* the intervals so far, for the summary */
	uint64_t printed_generation;
};

static int print_text(struct run *run, const char *label, const struct snapshot *snapshot)
{
	struct trace_text style = {
		.by = run->options->choice.by,
		.with_bars = run->options->with_bars,
		.table_rows = run->options->table_rows,
	};

	output_screen_size(&run->session.output, &style.screen_lines, &style.screen_columns);
	return trace_text_print(run->session.output.stream, &style, label, snapshot,
				tracer_topology(run->session.tracer).roster);
}

/* No summary: the lines of a recording add up to the whole run. */
static int report_json(struct run *run, const struct snapshot *interval)
{
	struct topology topology = tracer_topology(run->session.tracer);
	struct snapshot grouped = { 0 };
	struct health health;
	int result = health_read(&topology, &health);

	if (!result)
		result = snapshot_merge(&grouped, interval, run->options->choice.by);
	if (!result)
		result = trace_json_print(run->session.output.stream, &grouped, &topology, &health,
					  topology.generation != run->printed_generation);
	snapshot_free(&grouped);
	health_free(&health);
	run->printed_generation = topology.generation;
	return result;
}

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
	struct session *session = &run->session;
	struct snapshot interval;
	int result = session_interval(session, &interval);

	if (!result)
		result = tracer_add_flights(session->tracer, &interval, &session->error);
	if (!result) {
		result = session->options->as_json ? report_json(run, &interval)
						   : report_text(run, &interval, is_full, is_last);
		result = output_flush(&session->output, result, &session->error);
	}
	snapshot_free(&interval);
	tracer_forget_gone(session->tracer);
	return result;
}

static int watch(struct run *run)
{
	uint64_t interval = run->options->interval_ns;
	int result = session_begin(&run->session);
	uint64_t next = interval ? run->session.begin_ns + interval : NEVER;

	while (!result) {
		bool is_last, is_due;

		result = session_wait(&run->session, next);
		if (result)
			break;
		is_last = session_is_over(&run->session);
		is_due = clock_ns(CLOCK_MONOTONIC) >= next;
		if (is_last)
			return report(run, is_due, true);
		if (!is_due || !interval)
			continue;
		result = report(run, true, false);
		/* After a stall, one long interval and not a burst of short ones. */
		next += ((clock_ns(CLOCK_MONOTONIC) - next) / interval + 1) * interval;
	}
	return result;
}

static int trace(const struct trace_options *options)
{
	const struct tracer_options tracing = { .features = options->choice.features,
						.required = options->choice.named };
	struct run run = { .options = options };
	int result = session_open(&run.session, &options->session, tracing);

	if (!result)
		result = watch(&run);
	snapshot_free(&run.total);
	return session_close(&run.session, result);
}

static int run_trace(int argc, char **argv)
{
	struct trace_options options;
	struct error error;
	int status;

	if (trace_options_parse(argc, argv, &options, &error))
		status = fail_usage(&trace_command, &error);
	else
		status = options.session.wants_help ? print_help(&trace_command) : trace(&options);
	session_options_free(&options.session);
	return status;
}

const struct command trace_command = {
	.name = "trace",
	.summary = "latency per array, drive and hardware queue",
	.help = trace_help,
	.run = run_trace,
};
