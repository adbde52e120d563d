// SPDX-License-Identifier: MIT
/* Chooses a plan's workloads and target, and whether it may write to the target. */
#include <errno.h>
#include <string.h>

#include "bench/cmd.h"
#include "bench/cmd_write_check.h"

static int add_drives(struct strings *drives, const struct bench_plan *plan, const char *operand,
		      struct error *error)
{
	struct bench_target named;
	int result = bench_target_find(&named, &plan->host, &plan->node, operand, error);

	if (!result && !named.drives.count)
		result = error_set(error, -ENODEV, "no-drive", "%s has no drive below it", operand);
	for (size_t i = 0; i < named.drives.count; i++)
		strings_add_unique(drives, named.drives.items[i]);
	bench_target_close(&named);
	return result;
}

static int list_drives(struct invocation *invocation, const struct bench_plan *plan,
		       struct strings *drives)
{
	for (size_t i = 0; i < invocation->operands.count; i++) {
		int result =
			add_drives(drives, plan, invocation->operands.items[i], &invocation->error);

		if (result)
			return result;
	}
	if (invocation->operands.count)
		return 0;
	FOR_EACH_DRIVE(drive, &plan->node)
		if (disk_is_pcie(drive->disk))
			strings_add_unique(drives, drive->disk->device);
	if (!drives->count)
		return error_set(&invocation->error, -ENODEV, "no-drive",
				 "this machine has no NVMe drive on PCIe: name the devices");
	return 0;
}

static int find_drives(struct invocation *invocation, struct bench_plan *plan)
{
	struct strings drives = { 0 };
	int result = list_drives(invocation, plan, &drives);

	if (!result)
		result = bench_target_of_drives(&plan->target, &plan->host, &plan->node, &drives,
						&invocation->error);
	strings_free(&drives);
	return result;
}

static size_t count_writers(const workload_list *workloads)
{
	size_t count = 0;

	for (size_t i = 0; i < workloads->count; i++)
		count += workload_writes(&workloads->items[i]);
	return count;
}

static struct error offer_of(const struct bench_target *target)
{
	struct error offer;

	if (!target->clients.count)
		return bench_claim_offer(target->path);
	error_set_text(
		&offer,
		"'nvmescope bench serve' on each client shows the token for a run on the node that exports the device");
	return offer;
}

static int keep_to_reading(struct invocation *invocation, struct bench_plan *plan)
{
	workload_list *workloads = &plan->workloads;
	size_t writers = count_writers(workloads), kept = 0;
	struct error note;

	if (!writers)
		return 0;
	if (writers == workloads->count)
		return error_set(
			&invocation->error, -EROFS, "read-only-target",
			"writing to a device needs --token, and the workload %s writes; %s",
			workloads->items[0].name, offer_of(&plan->target).text);
	for (size_t i = 0; i < workloads->count; i++)
		if (!workload_writes(&workloads->items[i]))
			workloads->items[kept++] = workloads->items[i];
	workloads->count = kept;
	error_set_text(&note, "writing to a device needs --token, so %zu %s left out; %s", writers,
		       writers == 1 ? "workload that writes is" : "workloads that write are",
		       offer_of(&plan->target).text);
	say(note.text);
	error_set_text(&note,
		       "The device was only read. Workloads left out because they write: %zu.",
		       writers);
	strings_add(&bench_plan_run(plan)->notes, note.text);
	return 0;
}

static int choose_reads(struct invocation *invocation, struct bench_options *options,
			workload_list *workloads)
{
	bool is_ladder = options->request.kind == BENCH_PLAN_LADDER;
	int result;

	if (!options->names.count && !options->workload_files.count) {
		strings_add(&options->names, "gen-randread-4k-qd128");
		if (!is_ladder)
			strings_add(&options->names, "gen-seqread-128k");
	}
	result = bench_choose_workloads(invocation, options, true, workloads);
	if (result)
		return result;
	if (is_ladder && workloads->count > 1)
		return command_refuse_usage(invocation, "conflicting-options",
					    "a ladder runs one workload, but %zu were chosen",
					    workloads->count);
	for (size_t i = 0; i < workloads->count; i++)
		if (workload_writes(&workloads->items[i]) || workloads->items[i].stream_count > 1)
			return command_refuse_usage(
				invocation, "read-only-target",
				"%s writes or is a mix, but raw drives can only be read, by a single stream",
				workloads->items[i].name);
	return 0;
}

int bench_choose_target(struct invocation *invocation, struct bench_options *options,
			struct bench_plan *plan)
{
	enum bench_plan_kind kind = options->request.kind;
	struct bench_target *target = &plan->target;
	int result = kind == BENCH_PLAN_RUN
			     ? bench_choose_workloads(invocation, options, true, &plan->workloads)
			     : choose_reads(invocation, options, &plan->workloads);

	if (result)
		return result;
	if (!options->clients.count)
		options->features &= ~BIT(STAGE_TARGET);
	if (kind == BENCH_PLAN_ACCEPT)
		return find_drives(invocation, plan);
	result = options->clients.count
			 ? bench_choose_clients(invocation, options, plan)
			 : bench_target_find(target, &plan->host, &plan->node,
					     invocation->operands.items[0], &invocation->error);
	if (result)
		return result;
	if (target->is_dir && (invocation->token || options->wipes))
		return command_refuse_usage(
			invocation, "conflicting-options",
			"--token and --wipe are for a device, and %s is a directory",
			target->label);
	if (target->is_dir || kind != BENCH_PLAN_RUN || invocation->token)
		return 0;
	return keep_to_reading(invocation, plan);
}
