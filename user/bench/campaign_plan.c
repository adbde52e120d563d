// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/vector.h"
#include "bench/campaign.h"
#include "bench/figures.h"
#include "bench/node.h"
#include "bench/schema.h"

#define USUAL_FILE_BYTES (256ULL << 30)
#define QUICK_FILE_BYTES (1ULL << 30)
#define MARGIN_SHARE 0.02 /* of the file system stays free */
#define LEAST_MARGIN_BYTES (16ULL << 20)
#define ACCEPT_JOBS 4
#define LEAST_TOP_JOBS 16

static const char *const kind_names[] = { "run", "accept", "ladder" };

int campaign_begin(struct campaign *campaign, const struct wishes *wishes, struct error *error)
{
	*campaign = (struct campaign){ .wishes = *wishes, .lock = -1 };
	campaign->rig.inventory = &campaign->inventory;
	if (inventory_read(NULL, &campaign->inventory, error))
		return -EIO;
	if (!shape_append(&run_shape, &campaign->benchmarks.runs))
		return error_no_memory(error);
	RESULT_TEXT(campaign_run(campaign)->kind, kind_names[wishes->kind]);
	return 0;
}

struct run *campaign_run(const struct campaign *campaign)
{
	return campaign->benchmarks.runs.items;
}

static int choose_size(const struct wishes *wishes, const struct host *host, struct testbed *target,
		       struct error *error)
{
	uint64_t memory = host_available_memory(host);
	uint64_t room = target->capacity_bytes, size = room;

	if (target->is_folder) {
		uint64_t margin = (uint64_t)((double)room * MARGIN_SHARE) + LEAST_MARGIN_BYTES;

		room = target->volume.free_bytes > margin ? target->volume.free_bytes - margin : 0;
		/* A file there takes memory, however large the file system claims to be. */
		if (!strcmp(target->volume.type, "tmpfs") && room > memory / 4)
			room = memory / 4;
		size = room / 2 < USUAL_FILE_BYTES ? room / 2 : USUAL_FILE_BYTES;
	}
	if (wishes->is_quick && target->may_write && size > QUICK_FILE_BYTES)
		size = QUICK_FILE_BYTES;
	if (wishes->size_bytes || wishes->size_share > 0)
		size = wishes->size_bytes + (uint64_t)((double)room * wishes->size_share);
	target->region_bytes = size - size % REGION_UNIT_BYTES;
	if (size <= room && target->region_bytes)
		return 0;
	return error_set(
		error, -ENOSPC, "no-space", "%s has room for %s%s, and %s is needed: see --size",
		target->label, bytes_figure((double)room).text,
		target->is_folder ? " beside a margin of 2% and 16 MiB" : "",
		bytes_figure((double)(target->region_bytes ? size : REGION_UNIT_BYTES)).text);
}

static uint64_t first_set(uint64_t wish, uint64_t workloads, uint64_t usual)
{
	return wish != UNSET ? wish : workloads ? workloads : usual;
}

static void choose_times(const struct wishes *wishes, struct stint *stint)
{
	const struct workload *workload = stint->order.workload;
	bool is_run = wishes->kind == CAMPAIGN_RUN;

	if (wishes->is_quick) {
		stint->order.runtime_ns = first_set(wishes->runtime_ns, 0,
						    (workload->runtime_ns ? 10 : 2) * NS_PER_S);
		stint->ramp_ns = first_set(wishes->ramp_ns, 0, NS_PER_S / 2);
		stint->repeats = first_set(wishes->repeats, 0, 1);
	} else {
		stint->order.runtime_ns = first_set(wishes->runtime_ns, workload->runtime_ns,
						    (is_run ? 30 : 5) * NS_PER_S);
		stint->ramp_ns =
			first_set(wishes->ramp_ns, workload->ramp_ns, (is_run ? 10 : 2) * NS_PER_S);
		stint->repeats = first_set(wishes->repeats, workload->repeats, 3);
	}
	if (stint->ramp_ns)
		stint->settle_ns = first_set(wishes->settle_ns, 0,
					     is_run && !wishes->is_quick ? 5 * stint->ramp_ns : 0);
}

static int add_stint(struct campaign *campaign, const struct workload *workload,
		     struct testbed *target, const char *rung, uint64_t jobs)
{
	struct stint *stint =
		vector_grow(campaign->stints.items, campaign->stints.count, sizeof(*stint));

	if (!stint)
		return -ENOMEM;
	campaign->stints.items = stint;
	stint += campaign->stints.count++;
	*stint = (struct stint){
		.order = { workload, target, campaign->rig.engine, jobs,
			   .region_bytes = target->region_bytes },
		.target = target,
		.rung = rung,
	};
	choose_times(&campaign->wishes, stint);
	return 0;
}

/* Each of the target's drives, and room for two more. */
static int find_parts(struct campaign *campaign, struct error *error)
{
	const struct strings *drives = &campaign->target.drives;
	int code = 0;

	if (!drives->count)
		return error_set(error, -ENODEV, "no-drive", "%s has no drive below it",
				 campaign->target.label);
	campaign->parts = calloc(drives->count + 2, sizeof(*campaign->parts));
	if (!campaign->parts)
		return error_no_memory(error);
	for (size_t i = 0; i < drives->count && !code; i++)
		code = testbed_of_drives(&campaign->parts[campaign->part_count++],
					 &campaign->inventory,
					 &(struct strings){ &drives->items[i], 1 }, error);
	return code;
}

static uint64_t jobs_or(const struct wishes *wishes, uint64_t usual)
{
	return wishes->job_count_count ? wishes->job_counts[0] : usual;
}

static int plan_run(struct campaign *campaign, struct error *error)
{
	for (size_t i = 0; i < campaign->workloads.count; i++) {
		const struct workload *workload = &campaign->workloads.items[i];

		if (add_stint(campaign, workload, &campaign->target, "",
			      jobs_or(&campaign->wishes, workload->jobs)))
			return error_no_memory(error);
	}
	return 0;
}

static int plan_accept(struct campaign *campaign, struct error *error)
{
	uint64_t cpus = campaign_run(campaign)->cpu_count;
	int code = find_parts(campaign, error);

	for (size_t i = 0; i < campaign->workloads.count; i++)
		for (size_t k = 0; k < campaign->part_count && !code; k++)
			if (add_stint(campaign, &campaign->workloads.items[i], &campaign->parts[k],
				      RUNG_DRIVE,
				      jobs_or(&campaign->wishes,
					      cpus < ACCEPT_JOBS ? cpus : ACCEPT_JOBS)))
				code = error_no_memory(error);
	return code;
}

/* Several drives at once take a multiple of their number. */
static int add_sweep(struct campaign *campaign, struct testbed *target, const char *rung,
		     uint64_t multiple)
{
	uint64_t last = 0;

	for (size_t i = 0; i < campaign->wishes.job_count_count; i++) {
		uint64_t jobs =
			(campaign->wishes.job_counts[i] + multiple - 1) / multiple * multiple;

		if (jobs != last &&
		    add_stint(campaign, campaign->workloads.items, target, rung, jobs))
			return -ENOMEM;
		last = jobs;
	}
	return 0;
}

static void choose_job_counts(struct wishes *wishes, uint64_t cpus, uint64_t drives)
{
	for (uint64_t jobs = 1; jobs <= MAX_JOBS && (jobs <= 2 || jobs <= cpus) &&
				(jobs <= LEAST_TOP_JOBS || jobs < 2 * drives);
	     jobs *= 2)
		wishes->job_counts[wishes->job_count_count++] = jobs;
}

static int plan_ladder(struct campaign *campaign, struct error *error)
{
	struct testbed *top = &campaign->target, *together = NULL, *array = NULL;
	const struct run *run = campaign_run(campaign);
	struct wishes *wishes = &campaign->wishes;
	size_t drives = top->drives.count;
	int code = find_parts(campaign, error);

	if (!code && !top->is_folder && !run->arrays.count)
		return error_set(error, -EINVAL, "not-an-array",
				 "%s is no md array: a ladder needs an array or a folder",
				 top->label);
	if (!code && drives > 1) {
		together = &campaign->parts[campaign->part_count++];
		code = testbed_of_drives(together, &campaign->inventory, &top->drives, error);
	}
	if (!code && run->arrays.count) {
		array = top->is_folder ? &campaign->parts[campaign->part_count++] : top;
		if (top->is_folder)
			code = testbed_find(array, &campaign->inventory,
					    path_of("/dev/%s", top->top->kind == DISK_MD
								       ? top->top->name
								       : run->arrays.items[0].name)
						    .text,
					    error);
	}
	if (code)
		return code;
	if (!wishes->job_count_count)
		choose_job_counts(wishes, run->cpu_count, drives);
	code = add_sweep(campaign, campaign->parts, RUNG_DRIVE, 1);
	for (size_t i = 1; i < drives && !code; i++)
		code = add_stint(campaign, campaign->workloads.items, &campaign->parts[i],
				 RUNG_DRIVE, wishes->job_counts[wishes->job_count_count - 1]);
	if (code || (together && add_sweep(campaign, together, RUNG_DRIVES, drives)) ||
	    (array && add_sweep(campaign, array, RUNG_ARRAY, 1)) ||
	    (top->is_folder && add_sweep(campaign, top, RUNG_FILESYSTEM, 1)))
		return error_no_memory(error);
	return 0;
}

int campaign_plan(struct campaign *campaign, uint32_t stages, struct error *error)
{
	static int (*const planners[])(struct campaign *, struct error *) = { plan_run, plan_accept,
									      plan_ladder };
	struct run *run = campaign_run(campaign);
	struct testbed *target = &campaign->target;
	int code = target->path[0] ? choose_size(&campaign->wishes, &campaign->inventory.host,
						 target, error)
				   : 0;

	if (!code && run_describe_node(run, &campaign->inventory, target))
		code = error_no_memory(error);
	if (!code)
		code = planners[campaign->wishes.kind](campaign, error);
	run->planned_results = campaign->stints.count;
	if (target->path[0]) {
		run->preparation.region_bytes = target->region_bytes;
		run->preparation.capacity_bytes = target->capacity_bytes;
	}
	return code ? code : campaign_review(campaign, stages, error);
}
