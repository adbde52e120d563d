// SPDX-License-Identifier: MIT
#include <errno.h>
#include <glib.h>
#include <string.h>

#include "bench/figures.h"
#include "bench/node.h"
#include "bench/plan.h"
#include "bench/schema.h"
#include "sys/node.h"

#define USUAL_FILE_BYTES (256ULL << 30)
#define QUICK_FILE_BYTES (1ULL << 30)
#define MARGIN_SHARE 0.02 /* of the file system stays free */
#define LEAST_MARGIN_BYTES (16ULL << 20)
#define ACCEPT_JOBS 4
#define LEAST_TOP_JOBS 16

static const char *const kind_names[] = { "run", "accept", "ladder" };

int bench_plan_begin(struct bench_plan *plan, const struct bench_request *request,
		     struct error *error)
{
	*plan = (struct bench_plan){ .request = *request, .lock = -1 };
	plan->runner.host = &plan->host;
	plan->runner.node = &plan->node;
	if (node_read(&plan->host, NULL, &plan->node, error))
		return -EIO;
	json_schema_append(&run_schema, &plan->benchmarks.runs);
	RESULT_TEXT(bench_plan_run(plan)->kind, kind_names[request->kind]);
	return 0;
}

struct run *bench_plan_run(const struct bench_plan *plan)
{
	return plan->benchmarks.runs.items;
}

/* The most that a workload uses, or 0 if one uses all that there is. */
static uint64_t largest_span(const workload_list *workloads)
{
	uint64_t largest = 0;

	for (size_t i = 0; i < workloads->count; i++) {
		for (size_t k = 0; k < workloads->items[i].stream_count; k++) {
			uint64_t span = workloads->items[i].streams[k].span_bytes;

			if (!span)
				return 0;
			largest = MAX(largest, span);
		}
	}
	return largest;
}

/* Each client fills an equal share, of whole units. */
static uint64_t region_unit(const struct bench_target *target)
{
	return REGION_UNIT_BYTES * (target->may_write ? MAX(1, target->clients.count) : 1);
}

static void note_cut_spans(struct bench_plan *plan)
{
	for (size_t i = 0; i < plan->workloads.count; i++) {
		const struct workload *workload = &plan->workloads.items[i];

		for (size_t k = 0; k < workload->stream_count; k++)
			if (workload->streams[k].span_bytes > plan->target.region_bytes &&
			    workload->streams[k].span_bytes - plan->target.region_bytes >=
				    region_unit(&plan->target))
				strings_add_unique(
					&bench_plan_run(plan)->notes,
					"A job file's size was overridden: no job uses more than the region. See --size.");
	}
}

static int choose_size(const struct bench_plan *plan, struct bench_target *target,
		       struct error *error)
{
	const struct bench_request *request = &plan->request;
	uint64_t span = largest_span(&plan->workloads), unit = region_unit(target);
	uint64_t memory = host_available_memory(&plan->host);
	uint64_t room = target->capacity_bytes, size = room;

	/* The probe finds out whether a device that only the clients can see has room. */
	if (!target->path[0]) {
		if (!request->size_bytes)
			return 0;
		room = UINT64_MAX;
	}
	if (target->is_dir) {
		uint64_t margin = (uint64_t)((double)room * MARGIN_SHARE) + LEAST_MARGIN_BYTES;

		room = target->volume.free_bytes > margin ? target->volume.free_bytes - margin : 0;
		/* A file there takes memory, however large the file system claims to be. */
		if (!strcmp(target->volume.type, "tmpfs") && room > memory / 4)
			room = memory / 4;
		size = room / 2 < USUAL_FILE_BYTES ? room / 2 : USUAL_FILE_BYTES;
	}
	if (span)
		size = MIN((span + unit - 1) / unit * unit, target->is_dir ? room / 2 : room);
	if (request->is_quick && target->may_write && size > QUICK_FILE_BYTES)
		size = QUICK_FILE_BYTES;
	if (request->size_bytes || request->size_share > 0)
		size = request->size_bytes + (uint64_t)((double)room * request->size_share);
	target->region_bytes = size - size % unit;
	if (size <= room && target->region_bytes)
		return 0;
	return error_set(error, -ENOSPC, "no-space",
			 "%s has room for %s%s, and %s is needed: see --size", target->label,
			 bytes_figure((double)room).text,
			 target->is_dir ? " after a margin of 2% and 16 MiB" : "",
			 bytes_figure((double)(target->region_bytes ? size : unit)).text);
}

static uint64_t first_set(uint64_t wish, uint64_t workloads, uint64_t usual)
{
	return wish != UNSET ? wish : workloads ? workloads : usual;
}

static void choose_times(const struct bench_request *request, struct bench_case *bench_case)
{
	const struct workload *workload = bench_case->order.workload;
	bool is_run = request->kind == BENCH_PLAN_RUN;

	if (request->is_quick) {
		bench_case->order.runtime_ns = first_set(
			request->runtime_ns, 0, (workload->runtime_ns ? 10 : 2) * NS_PER_S);
		bench_case->ramp_ns = first_set(request->ramp_ns, 0, NS_PER_S / 2);
		bench_case->repeats = first_set(request->repeats, 0, 1);
	} else {
		bench_case->order.runtime_ns = first_set(request->runtime_ns, workload->runtime_ns,
							 (is_run ? 30 : 5) * NS_PER_S);
		bench_case->ramp_ns = first_set(request->ramp_ns, workload->ramp_ns,
						(is_run ? 10 : 2) * NS_PER_S);
		bench_case->repeats = first_set(request->repeats, workload->repeats, 3);
	}
	if (bench_case->ramp_ns)
		bench_case->settle_ns =
			first_set(request->settle_ns, 0,
				  is_run && !request->is_quick ? 5 * bench_case->ramp_ns : 0);
}

static void add_bench_case(struct bench_plan *plan, const struct workload *workload,
			   struct bench_target *target, const char *rung, uint64_t jobs)
{
	struct bench_case *bench_case;

	plan->cases.items = g_renew(struct bench_case, plan->cases.items, plan->cases.count + 1);
	bench_case = &plan->cases.items[plan->cases.count++];
	*bench_case = (struct bench_case){
		.order = { workload, target, plan->runner.engine, jobs,
			   .region_bytes = target->region_bytes },
		.target = target,
		.rung = rung,
	};
	choose_times(&plan->request, bench_case);
}

/* Makes a target of each drive, and leaves room for two more: all drives, and the array. */
static int find_parts(struct bench_plan *plan, struct error *error)
{
	const struct strings *drives = &plan->target.drives;
	int code = 0;

	if (!drives->count)
		return error_set(error, -ENODEV, "no-drive", "%s has no drive below it",
				 plan->target.label);
	plan->parts = g_new0(struct bench_target, drives->count + 2);
	for (size_t i = 0; i < drives->count && !code; i++)
		code = bench_target_of_drives(&plan->parts[plan->part_count++], &plan->host,
					      &plan->node,
					      &(struct strings){ &drives->items[i], 1 }, error);
	return code;
}

static uint64_t jobs_or(const struct bench_request *request, uint64_t usual)
{
	return request->job_count_count ? request->job_counts[0] : usual;
}

static void plan_run(struct bench_plan *plan)
{
	for (size_t i = 0; i < plan->workloads.count; i++) {
		const struct workload *workload = &plan->workloads.items[i];

		add_bench_case(plan, workload, &plan->target, "",
			       jobs_or(&plan->request, workload->jobs));
	}
}

static int plan_accept(struct bench_plan *plan, struct error *error)
{
	uint64_t jobs = jobs_or(&plan->request, MIN(bench_plan_run(plan)->cpu_count, ACCEPT_JOBS));
	int code = find_parts(plan, error);

	if (code)
		return code;
	for (size_t i = 0; i < plan->workloads.count; i++)
		for (size_t k = 0; k < plan->part_count; k++)
			add_bench_case(plan, &plan->workloads.items[i], &plan->parts[k], RUNG_DRIVE,
				       jobs);
	return 0;
}

/* Rounds each job count up to `multiple`, so that every drive gets the same number of jobs. */
static void add_sweep(struct bench_plan *plan, struct bench_target *target, const char *rung,
		      uint64_t multiple)
{
	uint64_t last = 0;

	for (size_t i = 0; i < plan->request.job_count_count; i++) {
		uint64_t jobs = (plan->request.job_counts[i] + multiple - 1) / multiple * multiple;

		if (jobs != last)
			add_bench_case(plan, plan->workloads.items, target, rung, jobs);
		last = jobs;
	}
}

static void choose_job_counts(struct bench_request *request, uint64_t cpus, uint64_t drives)
{
	for (uint64_t jobs = 1; jobs <= MAX_JOBS && (jobs <= 2 || jobs <= cpus) &&
				(jobs <= LEAST_TOP_JOBS || jobs < 2 * drives);
	     jobs *= 2)
		request->job_counts[request->job_count_count++] = jobs;
}

/* The first drive gets the whole sweep of job counts, and the others only the highest count. */
static int add_drive_rungs(struct bench_plan *plan, struct error *error)
{
	const struct bench_request *request = &plan->request;
	const struct strings *drives = &plan->target.drives;
	struct bench_target *together;
	int code;

	add_sweep(plan, plan->parts, RUNG_DRIVE, 1);
	if (drives->count == 1)
		return 0;
	for (size_t i = 1; i < drives->count; i++)
		add_bench_case(plan, plan->workloads.items, &plan->parts[i], RUNG_DRIVE,
			       request->job_counts[request->job_count_count - 1]);
	together = &plan->parts[plan->part_count++];
	code = bench_target_of_drives(together, &plan->host, &plan->node, drives, error);
	if (code)
		return code;
	add_sweep(plan, together, RUNG_DRIVES, MAX(drives->count, 1));
	return 0;
}

static int add_array_rung(struct bench_plan *plan, struct error *error)
{
	const struct run *run = bench_plan_run(plan);
	struct bench_target *array = &plan->target;

	if (!run->arrays.count)
		return 0;
	if (plan->target.is_dir) {
		const struct disk *top = plan->target.top;
		const char *name = top->kind == DISK_MD ? top->name : run->arrays.items[0].name;
		int code;

		array = &plan->parts[plan->part_count++];
		code = bench_target_find(array, &plan->host, &plan->node,
					 path_of("/dev/%s", name).text, error);
		if (code)
			return code;
	}
	add_sweep(plan, array, RUNG_ARRAY, 1);
	return 0;
}

static int plan_ladder(struct bench_plan *plan, struct error *error)
{
	struct bench_target *top = &plan->target;
	const struct run *run = bench_plan_run(plan);
	int code = find_parts(plan, error);

	if (code)
		return code;
	if (!top->is_dir && !run->arrays.count)
		return error_set(error, -EINVAL, "not-an-array",
				 "%s is not an md array: a ladder needs an array or a directory",
				 top->label);
	if (!plan->request.job_count_count)
		choose_job_counts(&plan->request, run->cpu_count, top->drives.count);
	code = add_drive_rungs(plan, error);
	if (code)
		return code;
	code = add_array_rung(plan, error);
	if (code)
		return code;
	if (top->is_dir)
		add_sweep(plan, top, RUNG_FILESYSTEM, 1);
	return 0;
}

int bench_plan_make(struct bench_plan *plan, uint32_t stages, struct error *error)
{
	struct run *run = bench_plan_run(plan);
	struct bench_target *target = &plan->target;
	bool has_region = plan->request.kind != BENCH_PLAN_ACCEPT;
	int code = has_region ? choose_size(plan, target, error) : 0;

	if (code)
		return code;
	if (has_region)
		note_cut_spans(plan);
	run_describe_node(run, &plan->host, &plan->node, target);
	if (plan->request.kind == BENCH_PLAN_ACCEPT)
		code = plan_accept(plan, error);
	else if (plan->request.kind == BENCH_PLAN_LADDER)
		code = plan_ladder(plan, error);
	else
		plan_run(plan);
	if (code)
		return code;
	run->planned_results = plan->cases.count;
	if (has_region) {
		run->preparation.region_bytes = target->region_bytes;
		run->preparation.capacity_bytes = target->capacity_bytes;
	}
	return bench_plan_check(plan, stages, error);
}
