// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "record/topology_json.h"
#include "record/write.h"
#include "trace/choice.h"
#include "trace/cmd_session.h"
#include "trace/print.h"
#include "trace/print_collectors.h"
#include "util/memory.h"
#include "util/parse.h"

struct trace_options {
	struct session_options session;
	struct choice choice;
	uint64_t interval_ns; /* 0: one report, at the end */
	size_t table_rows;    /* 0: fit the screen */
	bool with_bars;
};

struct run {
	const struct trace_options *options;
	struct session session;
	struct window total; /* the intervals so far, for the summary */
	uint64_t printed_generation;
	/*
	 * With `-- COMMAND`, a recording ends up as one line. So that a kill loses little, the file
	 * gets a line every second until the command ends, and is then rewritten as their sum.
	 */
	bool sums_lines;
};

static void print_text(struct run *run, const char *label, const struct window *window)
{
	struct trace_text style = {
		.by = run->options->choice.by,
		.with_bars = run->options->with_bars,
		.table_rows = run->options->table_rows,
	};
	FILE *stream = run->session.output.stream;

	output_screen_size(&run->session.output, &style.screen_lines, &style.screen_columns);
	trace_text_print(stream, &style, label, window);
	down_drives_print(stream, &window->node);
}

/* Gives the writer the topology, so that each file of a rotated recording can be read alone. */
static int keep_topology(struct session *session, const struct window *window)
{
	g_autofree char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);
	struct json line = json_new_object();

	memory_require(stream);
	topology_json_add(json_add_object(line, "topology"), window);
	json_finish(line, stream);
	memory_require(fclose(stream) == 0);
	text[0] = ',';
	return output_keep_json_member(&session->output, text, size - strlen("}\n"),
				       &session->error);
}

static void regroup(struct snapshot *snapshot, uint32_t by)
{
	struct snapshot grouped = { 0 };

	snapshot_merge(&grouped, snapshot, by);
	snapshot_free(snapshot);
	*snapshot = grouped;
}

/* JSON has no summary, because the lines of a recording add up to the whole run. */
static int report_json(struct run *run, struct window *interval, bool is_last)
{
	struct session *session = &run->session;
	const uint64_t generation = tracer_topology(session->tracer).generation;
	const bool is_new = generation != run->printed_generation;
	int result = is_new ? keep_topology(session, interval) : 0;

	if (result)
		return result;
	regroup(&interval->snapshot, run->options->choice.by);
	run->printed_generation = generation;
	trace_json_print(session->output.stream, interval, is_new);
	result = output_flush(&session->output, &session->error);
	if (result || !run->sums_lines)
		return result;
	/* The total lists only the coverage warnings that still apply at the end. */
	strings_free(&run->total.coverage_warnings);
	window_add(&run->total, interval);
	if (!is_last || run->total.interval_count == 1)
		return 0;
	trace_json_print(session->output.stream, &run->total, true);
	return output_rewrite(&session->output, &session->error);
}

static int report_text(struct run *run, struct window *interval, bool is_full, bool is_last)
{
	bool is_only = is_last && !run->total.interval_count;

	window_add(&run->total, interval);
	if (is_full && !is_only)
		print_text(run, "interval", interval);
	if (is_last)
		print_text(run, "summary", &run->total);
	return output_flush(&run->session.output, &run->session.error);
}

static int report(struct run *run, bool is_full, bool is_last)
{
	struct session *session = &run->session;
	const bool as_json = session->options->as_json;
	struct window interval;
	int result =
		session_window(session, as_json ? DETAIL_ARRAYS : DETAIL_CONTROLLERS, &interval);

	if (!result)
		result = as_json ? report_json(run, &interval, is_last)
				 : report_text(run, &interval, is_full, is_last);
	window_free(&interval);
	if (!run->sums_lines)
		tracer_forget_gone(session->tracer);
	return result;
}

static int watch(struct run *run)
{
	const uint64_t interval = run->sums_lines ? NS_PER_S : run->options->interval_ns;
	int result = session_begin(&run->session);
	uint64_t next = interval ? run->session.begin_ns + interval : NEVER;

	if (result)
		return result;
	result = output_flush(&run->session.output, &run->session.error);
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
		/* After a stall, report one long interval instead of a burst of short ones. */
		next += ((clock_ns(CLOCK_MONOTONIC) - next) / interval + 1) * interval;
	}
	return result;
}

static int trace(struct invocation *invocation, void *own)
{
	const struct trace_options *options = own;
	const struct tracer_options tracing = { .features = options->choice.features,
						.required = options->choice.named,
						.smart = options->choice.smart };
	struct run run = { .options = options };
	int result = session_open(&run.session, &options->session, tracing);

	(void)invocation;
	run.sums_lines = options->session.as_json && !options->interval_ns &&
			 output_is_named_file(&run.session.output);
	if (!result)
		result = watch(&run);
	window_free(&run.total);
	return session_close(&run.session, result);
}

static int parse_rows(const struct option_value *value, struct error *error)
{
	uint64_t number = SIZE_MAX;

	if (strcmp(value->text, "all") != 0 && (parse_u64(value->text, &number) || number < 2))
		return error_set(error, -EINVAL, "bad-value",
				 "'%.64s' is not 'all' or a whole number of at least 2",
				 value->text);
	*(size_t *)value->field = (size_t)number;
	return 0;
}

static int check(struct invocation *invocation, void *own)
{
	struct trace_options *options = own;

	session_options_take(&options->session, invocation);
	if (!options->interval_ns && !options->session.command)
		options->interval_ns = NS_PER_S;
	return choice_complete(&options->choice, &invocation->error);
}

#define OPTIONS_TYPE struct trace_options
static const struct option_row option_rows[] = {
	OPT_DEVICE(DEVICE_HELP),
	OPT_BY("split the rows by these (default: device,op)"),
	OPT_STAGES("the stages to time (default: device,array)"),
	OPT_WITH("collectors to add"),
	OPT_LEAN(LEAN_HELP),
	OPT_TIME("interval", interval_ns, MIN_INTERVAL_NS, "time between reports: 5, 0.25, 100ms",
		 .letter = 'i'),
	OPT_DURATION("stop after this long: 30, 5m"),
	OPT_FLAG("hist", with_bars, "draw each row's histogram"),
	OPT_CUSTOM("rows", table_rows, "N|all", parse_rows,
		   "rows per table (default: what fits the screen)"),
	OPT_JSON("print one JSON object per interval, with every row"),
	OPT_OUTPUT,
	OPT_VERBOSE,
	{ 0 },
};

const struct command trace_command = {
	.name = "trace",
	.summary = "latency per array, drive and hardware queue",
	.description =
		"Prints the latency of blk-mq disks and md arrays, and any stuck I/O, every\n"
		"second until Ctrl-C, and then a summary. With a command, it prints one summary\n"
		"and exits with the command's status.\n",
	.examples =
		"  nvmescope trace -d /data                the array under /data, and its drives\n"
		"  nvmescope trace -d nvme3n1 --by queue   one drive, per hardware queue\n"
		"  nvmescope trace --with mirror           which member delays the writes\n"
		"  nvmescope trace --with cpu -- sleep 10  the driver's share of busy CPU\n"
		"  nvmescope trace --stages all --hist -- fio job.fio\n"
		"  nvmescope trace --json --duration 10m -o incident.jsonl\n",
	.options = option_rows,
	.tail = TAIL_COMMAND,
	.size = sizeof(struct trace_options),
	.check = check,
	.run = trace,
};
