// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record/write.h"
#include "record/write_topology.h"
#include "trace/cmd_options.h"
#include "trace/cmd_session.h"
#include "trace/print.h"
#include "trace/print_collectors.h"

struct run {
	const struct trace_options *options;
	struct session session;
	struct snapshot total; /* the intervals so far, for the summary */
	uint64_t printed_generation;
	/* A command's recording is one line. Until the command ends, its file gets one a second. */
	bool sums_lines;
	size_t line_count;
};

static int print_text(struct run *run, const char *label, const struct snapshot *snapshot)
{
	struct trace_text style = {
		.by = run->options->choice.by,
		.with_bars = run->options->with_bars,
		.table_rows = run->options->table_rows,
	};
	struct topology topology = tracer_topology(run->session.tracer);
	struct health health;
	int result = health_read_drives(&topology, &health);

	output_screen_size(&run->session.output, &style.screen_lines, &style.screen_columns);
	if (!result)
		result = trace_text_print(run->session.output.stream, &style, label, snapshot,
					  topology.traced);
	down_drives_print(run->session.output.stream, &health, topology.traced);
	health_free(&health);
	return result;
}

/* So that each file of a rotated recording can be read by itself. */
static int keep_topology(struct session *session, const struct topology *topology)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);
	struct json line;
	bool failed;
	int result;

	if (!stream)
		return error_no_memory(&session->error);
	line = json_new_object(&failed);
	topology_json_add(json_add_object(line, "topology"), topology);
	result = json_finish(line, stream);
	if (fclose(stream) || result) {
		result = error_no_memory(&session->error);
	} else {
		text[0] = ',';
		result = output_keep_json_member(&session->output, text, size - strlen("}\n"),
						 &session->error);
	}
	free(text);
	return result;
}

static int print_json(struct run *run, const struct snapshot *interval, bool with_topology)
{
	struct topology topology = tracer_topology(run->session.tracer);
	struct snapshot grouped = { 0 };
	struct health health;
	int result = health_read(&topology, &health);

	if (!result)
		result = snapshot_merge(&grouped, interval, run->options->choice.by);
	if (!result)
		result = trace_json_print(run->session.output.stream, &grouped, &topology, &health,
					  with_topology);
	snapshot_free(&grouped);
	health_free(&health);
	return result;
}

/* No summary: the lines of a recording add up to the whole run. */
static int report_json(struct run *run, const struct snapshot *interval, bool is_last)
{
	struct session *session = &run->session;
	const struct topology topology = tracer_topology(session->tracer);
	const bool is_new = topology.generation != run->printed_generation;
	int result = is_new ? keep_topology(session, &topology) : 0;

	run->printed_generation = topology.generation;
	run->line_count++;
	if (!result)
		result = output_flush(&session->output, print_json(run, interval, is_new),
				      &session->error);
	if (result || !run->sums_lines)
		return result;
	if (snapshot_merge(&run->total, interval, run->options->choice.by))
		return error_no_memory(&session->error);
	if (!is_last || run->line_count == 1)
		return 0;
	return output_rewrite(&session->output, print_json(run, &run->total, true),
			      &session->error);
}

static int report_text(struct run *run, const struct snapshot *interval, bool is_full, bool is_last)
{
	bool is_only = is_last && !run->total.span_ns;
	int result = snapshot_merge(&run->total, interval, BY_EVERYTHING);

	if (!result && is_full && !is_only)
		result = print_text(run, "interval", interval);
	if (!result && is_last)
		result = print_text(run, "summary", &run->total);
	return output_flush(&run->session.output, result, &run->session.error);
}

static int report(struct run *run, bool is_full, bool is_last)
{
	struct session *session = &run->session;
	struct snapshot interval;
	int result = session_interval(session, &interval);

	if (!result)
		result = tracer_add_inflight(session->tracer, &interval, &session->error);
	if (!result)
		result = session->options->as_json ? report_json(run, &interval, is_last)
						   : report_text(run, &interval, is_full, is_last);
	snapshot_free(&interval);
	if (!run->sums_lines)
		tracer_forget_gone(session->tracer);
	return result;
}

static int watch(struct run *run)
{
	const uint64_t interval = run->sums_lines ? NS_PER_S : run->options->interval_ns;
	int result = session_begin(&run->session);
	uint64_t next = interval ? run->session.begin_ns + interval : NEVER;

	if (!result)
		result = output_flush(&run->session.output, 0, &run->session.error);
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
		if (!run->session.output.is_behind)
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

	run.sums_lines = options->session.as_json && !options->interval_ns &&
			 output_is_named_file(&run.session.output);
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
