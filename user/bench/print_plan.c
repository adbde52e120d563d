// SPDX-License-Identifier: MIT
/* Prints the list of workloads, and a plan's estimate of time and writes. */
#include <math.h>

#include "bench/print.h"
#include "bench/schema.h"
#include "checks/wording.h"
#include "util/array_size.h"
#include "util/json_output.h"

static double read_percent(const struct stream *stream)
{
	if (pattern_is_mixed(stream->pattern))
		return (double)stream->read_percent;
	return stream->pattern == PATTERN_READ || stream->pattern == PATTERN_RANDREAD ? 100 : 0;
}

/* Those that fio gets as they are, on one line. The caller frees it. */
static char *passed_options(const struct stream *stream)
{
	char *text = g_strconcat(stream->engine_options ? stream->engine_options : "",
				 stream->options, NULL);

	return g_strchomp(g_strdelimit(text, "\n", ' '));
}

static void add_stream(struct json object, const struct stream *stream)
{
	g_autofree char *options = passed_options(stream);

	json_add_unless_empty(object, "name", stream->name);
	json_add_string(object, "rw", pattern_names[stream->pattern]);
	json_add_u64(object, "block_bytes", stream->block_bytes);
	json_add_u64(object, "depth", stream->depth);
	json_add_decimal(object, "read_percent", read_percent(stream));
	json_add_u64(object, "fsync", stream->fsync);
	json_add_u64(object, "fdatasync", stream->fdatasync);
	json_add_u64(object, "flow", stream->flow);
	json_add_u64(object, "rate_iops", stream->rate_iops);
	if (stream->jobs)
		json_add_u64(object, "jobs", stream->jobs);
	if (stream->span_bytes)
		json_add_u64(object, "span_bytes", stream->span_bytes);
	if (stream->engine)
		json_add_string(object, "engine", stream->engine);
	json_add_unless_empty(object, "fio_options", options);
}

static void print_json(FILE *stream, const workload_list *workloads)
{
	struct json document = json_begin(), list = json_add_array(document, "workloads");

	for (size_t i = 0; i < workloads->count; i++) {
		const struct workload *workload = &workloads->items[i];
		struct json object = json_add_object(list, NULL), streams;

		json_add_string(object, "name", workload->name);
		json_add_string(object, "category", workload->category);
		json_add_string(object, "origin", workload->origin);
		json_add_bool(object, "writes", workload_writes(workload));
		json_add_u64(object, "jobs", workload->jobs);
		if (workload->runtime_ns)
			json_add_decimal(object, "runtime_s",
					 (double)workload->runtime_ns / NS_PER_S);
		if (workload->ramp_ns)
			json_add_decimal(object, "ramp_s", (double)workload->ramp_ns / NS_PER_S);
		streams = json_add_array(object, "streams");
		for (size_t k = 0; k < workload->stream_count; k++)
			add_stream(json_add_object(streams, NULL), &workload->streams[k]);
	}
	json_finish(document, stream);
}

static void add_row(struct table *table, const struct workload *workload,
		    const struct stream *stream)
{
	bool is_first = stream == workload->streams;
	const struct {
		const char *key;
		uint64_t value;
	} extras[] = { { "fsync", stream->fsync },
		       { "fdatasync", stream->fdatasync },
		       { "flow", stream->flow },
		       { "rate_iops", stream->rate_iops } };
	g_autofree char *options = passed_options(stream);
	char load[400] = "";

	WRITE(load, "%s", pattern_names[stream->pattern]);
	if (pattern_is_mixed(stream->pattern))
		WRITE(load, " %.0f/%.0f", read_percent(stream), 100 - read_percent(stream));
	for (size_t i = 0; i < ARRAY_SIZE(extras); i++)
		if (extras[i].value)
			WRITE(load, " %s=%s", extras[i].key, format_count(extras[i].value).text);
	if (stream->engine)
		WRITE(load, " ioengine=%s%s%s", stream->engine, *options ? " " : "", options);
	else if (*options)
		WRITE(load, " %s", options);
	table_cell(table, is_first ? workload->name : "");
	table_cell(table, is_first ? workload->category : "");
	table_cell(table, is_first ? workload->origin : "");
	table_cell(table, size_word(stream->block_bytes).text);
	table_cell(table, format_count(stream->depth).text);
	table_cell(table, format_count(stream->jobs ? stream->jobs : workload->jobs).text);
	table_cell(table, load);
}

void workloads_print(FILE *stream, const workload_list *workloads, bool as_json, size_t columns)
{
	struct table table = { 0 };

	if (as_json) {
		print_json(stream, workloads);
		return;
	}
	table_left_column(&table, "NAME");
	table_left_column(&table, "CATEGORY");
	table_left_column(&table, "ORIGIN");
	table_right_columns(&table, (const char *const[]){ "BLOCK", "DEPTH", "JOBS", NULL });
	table_left_column(&table, "PATTERN");
	for (size_t i = 0; i < workloads->count; i++)
		for (size_t k = 0; k < workloads->items[i].stream_count; k++)
			add_row(&table, &workloads->items[i], &workloads->items[i].streams[k]);
	table_finish(&table, stream, columns);
}

static void print_estimate_json(FILE *stream, const struct bench_plan *plan,
				const struct bench_estimate *estimate)
{
	struct json document = json_begin(), plan_json = json_add_object(document, "plan"), names;
	char dir[1024];

	RESULT_TEXT(dir, plan->dir.text);
	json_add_string(plan_json, "target", plan->target.label);
	json_add_string(plan_json, "folder", dir);
	json_add_bool(plan_json, "read_only", !plan->target.may_write);
	json_add_u64(plan_json, "results", estimate->cases);
	json_add_u64(plan_json, "results_done", estimate->cases_over);
	json_add_u64(plan_json, "region_bytes", plan->target.region_bytes);
	json_add_u64(plan_json, "fill_bytes", estimate->fill_bytes);
	json_add_u64(plan_json, "precondition_bytes", estimate->precondition_bytes);
	json_add_decimal(plan_json, "timed_s", estimate->timed_s);
	json_add_decimal(plan_json, "timed_writing_s", estimate->writing_s);
	json_add_decimal(plan_json, "most_settle_s", estimate->settle_s);
	json_add_decimal(plan_json, "estimated_s", estimate->seconds);
	names = json_add_array(plan_json, "workloads");
	for (size_t i = 0; i < plan->workloads.count; i++)
		json_add_string(names, NULL, plan->workloads.items[i].name);
	names = json_add_array(plan_json, "clients");
	for (size_t i = 0; i < plan->target.clients.count; i++) {
		struct json client = json_add_object(names, NULL);

		json_add_string(client, "name", plan->target.clients.items[i].name);
		json_add_string(client, "path", plan->target.clients.items[i].path);
	}
	json_finish(document, stream);
}

static void print_writes(FILE *stream, const struct bench_plan *plan,
			 const struct bench_estimate *estimate, const char *prefix)
{
	const struct bench_target *target = &plan->target;

	fprintf(stream, "%swrites %s to fill %s", prefix,
		bytes_figure((double)estimate->fill_bytes).text,
		target->is_dir ? "a temporary file" : "the device, whose data is lost");
	if (target->capacity_bytes)
		fprintf(stream, " (%s of the capacity)",
			percent_figure((double)target->region_bytes /
				       (double)target->capacity_bytes)
				.text);
	if (estimate->preconditionings)
		fprintf(stream, ", and %s to precondition it %s",
			bytes_figure((double)estimate->precondition_bytes).text,
			counted(estimate->preconditionings, "time").text);
	fputc('\n', stream);
	if (estimate->writing_s <= 0)
		return;
	fprintf(stream, "%stests write for %s: %s at a rate of %s/s", prefix,
		format_wait(ceil(estimate->writing_s)).text,
		bytes_figure(estimate->writing_s * estimate->write_bytes_per_s).text,
		bytes_figure(estimate->write_bytes_per_s).text);
	if (isfinite(estimate->most_timed_bytes))
		fprintf(stream, ", and at most %s at the PCIe links' speed",
			bytes_figure(estimate->most_timed_bytes).text);
	if (plan->runner.budget_bytes)
		fprintf(stream, "; it stops at %s in all\n",
			bytes_figure((double)plan->runner.budget_bytes).text);
	else
		fputs("; --max-write sets a limit\n", stream);
}

void bench_estimate_print(FILE *stream, const struct bench_plan *plan, bool as_json,
			  const char *prefix)
{
	struct bench_estimate estimate = bench_plan_estimate(plan);
	char dir[1024];

	if (as_json) {
		print_estimate_json(stream, plan, &estimate);
		return;
	}
	RESULT_TEXT(dir, plan->dir.text);
	fprintf(stream, "%s%s on %s, into %s", prefix, counted(estimate.cases, "result").text,
		plan->target.label, dir);
	if (estimate.cases_over)
		fprintf(stream, "; resuming after the %zu already there", estimate.cases_over);
	if (plan->target.clients.count)
		fprintf(stream, "\n%sfrom %s; %s opens %s", prefix,
			counted(plan->target.clients.count, "client").text,
			plan->target.clients.items->name, plan->target.clients.items->path);
	fprintf(stream, "\n%stakes about %s", prefix, format_wait(ceil(estimate.seconds)).text);
	if (estimate.fill_bytes)
		fprintf(stream, " if it writes %s/s",
			bytes_figure(estimate.write_bytes_per_s).text);
	if (estimate.settle_s > 0)
		fprintf(stream, ", and up to %s more to reach steady states",
			format_wait(ceil(estimate.settle_s)).text);
	fputc('\n', stream);
	if (plan->target.may_write)
		print_writes(stream, plan, &estimate, prefix);
	else
		fprintf(stream, "%sonly reads\n", prefix);
}
