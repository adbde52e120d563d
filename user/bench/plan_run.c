// SPDX-License-Identifier: MIT
#include "bench/plan.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "bench/figures.h"
#include "bench/node.h"
#include "bench/repeats.h"
#include "bench/schema.h"
#include "bench/verdicts.h"

#define SAVE_INTERVAL_NS (10 * NS_PER_S)

static double seconds_since(uint64_t ns)
{
	return (double)(clock_ns(CLOCK_MONOTONIC) - ns) / NS_PER_S;
}

/* Returns false if the run has been stopped. */
static bool begin_activity(struct bench_plan *plan, const char *text, uint64_t timed_ns)
{
	struct fio_runner *runner = &plan->runner;

	if (runner->is_stopped)
		return false;
	text_copy(plan->activity, sizeof(plan->activity), text);
	plan->activity_ns = clock_ns(CLOCK_MONOTONIC);
	plan->activity_s = (double)timed_ns / NS_PER_S;
	runner->is_stopped = !runner->wait(runner->context, 0);
	return !runner->is_stopped;
}

static int write_all(struct bench_plan *plan, const char *text, const char *name, uint64_t passes,
		     uint64_t *total_bytes, struct error *error)
{
	struct fio_runner *runner = &plan->runner;
	uint64_t before = runner->written_bytes, bytes = passes * plan->target.region_bytes;
	int code;

	if (runner->budget_bytes && before + bytes > runner->budget_bytes)
		runner->is_stopped = runner->is_over_budget = true;
	if (!begin_activity(plan, text, 0))
		return 0;
	plan->writing_bytes = bytes;
	code = fio_runner_write_all(runner, &plan->target, passes,
				    path_of("%s/raw/%s", plan->dir.text, name).text, error);
	plan->writing_bytes = 0;
	plan->write_bytes_per_s = (double)bytes / seconds_since(plan->activity_ns);
	*total_bytes += runner->written_bytes - before;
	if (!code && !runner->is_stopped && runner->written_bytes - before < bytes)
		code = error_set(error, -EIO, "fio-failed", "fio wrote only %s of %s",
				 bytes_figure((double)(runner->written_bytes - before)).text,
				 bytes_figure((double)bytes).text);
	return code ? error_set(error, code, error->id, "%s failed: %s", text, error->text) : 0;
}

static int prepare(struct bench_plan *plan, const struct bench_case *bench_case,
		   struct error *error)
{
	struct preparation *done = &bench_plan_run(plan)->preparation;
	const char *category = bench_case->order.workload->category;
	int code = bench_target_open(bench_case->target, error);

	if (code)
		return code;
	if (bench_case->target->may_write && !plan->is_filled) {
		code = write_all(plan, "filling", "fill", 1, &done->fill_bytes, error);
		plan->is_filled = true;
		if (code)
			return code;
	}
	if (!bench_plan_preconditions(plan) ||
	    (plan->conditioned && !strcmp(plan->conditioned, category)))
		return 0;
	code = write_all(plan, path_of("preconditioning for %s", category).text,
			 path_of("precondition-%s", category).text, PRECONDITION_PASSES,
			 &done->precondition_bytes, error);
	plan->conditioned = category;
	if (!code && !plan->runner.is_stopped) {
		done->preconditionings++;
		done->covered_share = done->capacity_bytes ? (double)done->region_bytes /
								     (double)done->capacity_bytes
							   : NAN;
	}
	return code;
}

static void name_result(struct result *result, const struct bench_case *bench_case)
{
	const struct workload *workload = bench_case->order.workload;

	RESULT_TEXT(result->name, workload->name);
	RESULT_TEXT(result->category, workload->category);
	RESULT_TEXT(result->origin, workload->origin);
	RESULT_TEXT(result->rung, bench_case->rung);
	RESULT_TEXT(result->target, bench_case->target->label);
	result->drive_count = bench_case->target->drives.count;
	result->load.jobs = bench_case->order.jobs;
}

static int measure(struct bench_plan *plan, struct bench_case *bench_case, double ramp_s,
		   struct error *error)
{
	struct path stem = bench_plan_stem(plan, bench_case, bench_case->done.count);
	struct result *result = json_schema_append(&result_schema, &bench_case->done);
	int code;

	name_result(result, bench_case);
	result->ramp_s = ramp_s;
	code = fio_runner_measure(&plan->runner, &bench_case->order, stem.text, result, error);
	if (code) {
		json_schema_free(&result_schema, &bench_case->done.items[--bench_case->done.count]);
		return code;
	}
	bench_case->is_over = bench_case->done.count == bench_case->repeats || !result->is_finished;
	plan->overhead_s = fmax(0, seconds_since(plan->activity_ns) - plan->activity_s);
	return bench_plan_save_repeat(plan, bench_case, error);
}

/* Runs the case until it has finished `repeats` repeats. */
static int run_bench_case(struct bench_plan *plan, struct bench_case *bench_case, uint64_t repeats,
			  struct error *error)
{
	struct fio_runner *runner = &plan->runner;
	struct job_order ramp = bench_case->order;
	struct result named = { 0 };
	double ramp_s = 0;
	uint64_t before;
	int code;

	if (bench_case->is_over || bench_case->done.count >= repeats || runner->is_stopped)
		return 0;
	plan->place = (size_t)(bench_case - plan->cases.items) + 1;
	code = prepare(plan, bench_case, error);
	if (code)
		return code;
	before = runner->written_bytes;

	name_result(&named, bench_case);
	ramp.runtime_ns = bench_case->ramp_ns;
	if (bench_case->ramp_ns &&
	    begin_activity(plan, path_of("%s, ramp", result_label(&named).text).text,
			   bench_case->ramp_ns))
		code = fio_runner_ramp(
			runner, &ramp, bench_case->settle_ns,
			path_of("%s.ramp",
				bench_plan_stem(plan, bench_case, bench_case->done.count).text)
				.text,
			&ramp_s, error);
	while (!code && !bench_case->is_over && bench_case->done.count < repeats &&
	       begin_activity(plan,
			      path_of("%s, repeat %zu of %" PRIu64, result_label(&named).text,
				      bench_case->done.count + 1, bench_case->repeats)
				      .text,
			      bench_case->order.runtime_ns))
		code = measure(plan, bench_case, ramp_s, error);
	bench_plan_run(plan)->preparation.test_bytes += runner->written_bytes - before;
	return code;
}

/* fio says that it will not extend a file if the path is missing, or ends before the region does.
 */
static int refuse_clients(const struct bench_target *target, int code, struct error *error)
{
	const char *need = "each client needs a fio server of this fio's version, with the engine";

	if (target->may_write)
		need = "each client needs 'nvmescope bench serve' with this token, on this device's namespace";
	else if (strstr(error->text, "refusing extend"))
		need = "that client's path is missing, or is smaller than the region: see HOST=PATH in --clients, and --size";
	return error_set(error, code, error->id, "%s; %s", error->text, need);
}

/* With several drives, one that works is enough: a failing drive must not stop the others' tests.
 */
static int probe(struct bench_plan *plan, struct error *error)
{
	bool has_top = plan->request.kind != BENCH_PLAN_ACCEPT;
	const struct engine *engine = &plan->runner.engine;
	int code = 0;

	for (size_t i = 0; i < (has_top ? 1 : plan->part_count) && (!i || code); i++) {
		struct bench_target *target = has_top ? &plan->target : &plan->parts[i];

		code = bench_target_open(target, error);
		if (code)
			return code;
		code = fio_runner_probe(&plan->runner, target,
					path_of("%s/raw/probe", plan->dir.text).text, error);
	}
	bench_plan_run(plan)->preparation.fill_bytes += plan->runner.written_bytes;
	if (!code)
		return 0;
	if (plan->target.clients.count)
		return refuse_clients(&plan->target, code, error);
	return error_set(error, code, error->id, "%s%s%s does not work on %s (see --engine): %s",
			 engine->name, engine->is_polled ? " with --poll" : "",
			 engine->huge_page_bytes ? " with --huge-pages" : "", plan->target.label,
			 error->text);
}

/* fio would otherwise refuse a job file's value only when its workload's turn has come. */
static int check_job_options(struct bench_plan *plan, struct error *error)
{
	for (size_t i = 0; i < plan->cases.count; i++) {
		struct bench_case *bench_case = &plan->cases.items[i];
		const struct workload *workload = bench_case->order.workload;
		bool has_options = false;

		for (size_t k = 0; k < workload->stream_count; k++)
			has_options |=
				workload->streams[k].options || workload->streams[k].engine_options;
		if (!has_options || (i && plan->cases.items[i - 1].order.workload == workload))
			continue;
		if (bench_target_open(bench_case->target, error) ||
		    fio_parse_only(&bench_case->order, path_of("%s/raw/parse", plan->dir.text).text,
				   error))
			return error_set(error, -EINVAL, "bad-workload", "%s: %s", workload->name,
					 error->text);
	}
	return 0;
}

static void conclude(struct bench_plan *plan)
{
	if (plan->request.kind != BENCH_PLAN_RUN)
		verdict_on_drives(&plan->benchmarks);
	if (plan->request.kind == BENCH_PLAN_LADDER)
		verdict_on_ladder(&plan->benchmarks);
	bench_plan_run(plan)->is_finished = true;
	benchmarks_relate_to_one_drive(&plan->benchmarks);
}

static void note_overrun(struct bench_plan *plan)
{
	uint64_t bytes = fio_runner_overrun_bytes(&plan->runner);

	if (bytes)
		strings_add(&bench_plan_run(plan)->notes,
			    path_of("fio wrote %s more than --max-write allows.",
				    bytes_figure((double)bytes).text)
				    .text);
}

/* Runs one repeat of every case, then the next repeat of every case, and so on. */
static int run_in_turns(struct bench_plan *plan, struct error *error)
{
	for (uint64_t round = 1; round < MAX_REPEATS; round++) {
		for (size_t i = 0; i < plan->cases.count; i++) {
			int code = run_bench_case(plan, &plan->cases.items[i], round, error);

			if (code)
				return code;
		}
	}
	return 0;
}

static void add_result(struct bench_plan *plan, struct bench_case *bench_case)
{
	if (bench_case->done.count)
		repeats_fold(&bench_case->done, &plan->benchmarks.results);
}

/* `*added` counts the cases that add_result() has been called for. */
static int run_all(struct bench_plan *plan, size_t *added, struct error *error)
{
	int code = probe(plan, error);

	if (code)
		return code;
	code = check_job_options(plan, error);
	if (code)
		return code;
	code = bench_plan_takes_turns(plan) ? run_in_turns(plan, error) : 0;
	if (code)
		return code;
	while (*added < plan->cases.count) {
		struct bench_case *bench_case = &plan->cases.items[*added];

		code = run_bench_case(plan, bench_case, bench_case->repeats, error);
		if (code)
			return code;
		add_result(plan, bench_case);
		(*added)++;
		if (clock_ns(CLOCK_MONOTONIC) - plan->saved_ns <= SAVE_INTERVAL_NS)
			continue;
		code = bench_plan_save(plan, error);
		if (code)
			return code;
	}
	return 0;
}

int bench_plan_execute(struct bench_plan *plan, struct error *error)
{
	size_t added = 0;
	int code = run_all(plan, &added, error);
	struct error unsaved;

	/* After an error, the repeats that did finish still become results. */
	for (; added < plan->cases.count; added++)
		add_result(plan, &plan->cases.items[added]);
	run_note_wear_after(bench_plan_run(plan), &plan->node);
	note_overrun(plan);
	if (code) {
		bench_plan_save(plan, &unsaved);
		return code;
	}
	if (!plan->runner.is_stopped)
		conclude(plan);
	return bench_plan_save(plan, error);
}

void bench_plan_free(struct bench_plan *plan)
{
	for (size_t i = 0; i < plan->cases.count; i++) {
		result_list *done = &plan->cases.items[i].done;

		for (size_t k = 0; k < done->count; k++)
			json_schema_free(&result_schema, &done->items[k]);
		g_free(done->items);
	}
	for (size_t i = 0; i < plan->part_count; i++)
		bench_target_close(&plan->parts[i]);
	if (plan->lock >= 0)
		close(plan->lock);
	g_free(plan->parts);
	g_free(plan->cases.items);
	g_free(plan->workloads.items);
	bench_target_close(&plan->target);
	benchmarks_free(&plan->benchmarks);
	node_free(&plan->node);
	host_close(&plan->host);
}
