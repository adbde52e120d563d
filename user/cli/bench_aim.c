// SPDX-License-Identifier: MIT
/* What a campaign runs, on what, and whether it may write there. */
#include <errno.h>
#include <string.h>

#include "cli/bench.h"
#include "cli/bench_claim.h"

static int add_drives(struct strings *drives, const struct campaign *campaign, const char *operand,
		      struct error *error)
{
	struct testbed named;
	int result = testbed_find(&named, &campaign->inventory, operand, error);

	if (!result && !named.drives.count)
		result = error_set(error, -ENODEV, "no-drive", "%s has no drive below it", operand);
	for (size_t i = 0; i < named.drives.count && !result; i++)
		if (strings_add_unique(drives, named.drives.items[i]))
			result = error_no_memory(error);
	testbed_close(&named);
	return result;
}

static int find_drives(struct invocation *invocation, struct campaign *campaign)
{
	const struct inventory *inventory = &campaign->inventory;
	struct error *error = &invocation->error;
	struct strings drives = { 0 };
	int result = 0;

	for (size_t i = 0; i < invocation->operands.count && !result; i++)
		result = add_drives(&drives, campaign, invocation->operands.items[i], error);
	for (size_t i = 0; i < inventory->drive_count && !invocation->operands.count && !result;
	     i++)
		if (inventory->drives[i].is_pcie &&
		    strings_add_unique(&drives, inventory->drives[i].disk->device))
			result = error_no_memory(error);
	if (!result && !drives.count)
		result = error_set(error, -ENODEV, "no-drive",
				   "this machine has no NVMe drive on PCIe: name the devices");
	if (!result)
		result = testbed_of_drives(&campaign->target, inventory, &drives, error);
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

static int keep_to_reading(struct invocation *invocation, struct campaign *campaign)
{
	workload_list *workloads = &campaign->workloads;
	size_t writers = count_writers(workloads), kept = 0;
	struct error note;

	if (!writers)
		return 0;
	if (writers == workloads->count)
		return error_set(&invocation->error, -EROFS, "read-only-target",
				 "a device is only read without its token, and %s writes; %s",
				 workloads->items[0].name,
				 bench_claim_offer(&campaign->target).text);
	for (size_t i = 0; i < workloads->count; i++)
		if (!workload_writes(&workloads->items[i]))
			workloads->items[kept++] = workloads->items[i];
	workloads->count = kept;
	error_set_text(
		&note, "a device is only read without its token, so %zu that write %s left out; %s",
		writers, writers == 1 ? "is" : "are", bench_claim_offer(&campaign->target).text);
	say(note.text);
	error_set_text(&note,
		       "The device was only read. Workloads that write, and were left out: %zu.",
		       writers);
	return strings_add(&campaign_run(campaign)->notes, note.text)
		       ? error_no_memory(&invocation->error)
		       : 0;
}

static int choose_reads(struct invocation *invocation, struct bench_options *options,
			workload_list *workloads)
{
	bool is_ladder = options->wishes.kind == CAMPAIGN_LADDER;
	int result = 0;

	if (!options->names.count && !options->workload_files.count &&
	    (strings_add(&options->names, "gen-randread-4k-qd128") ||
	     (!is_ladder && strings_add(&options->names, "gen-seqread-128k"))))
		result = error_no_memory(&invocation->error);
	if (!result)
		result = bench_choose_workloads(invocation, options, true, workloads);
	if (!result && is_ladder && workloads->count > 1)
		return verb_refuse_usage(invocation, "conflicting-options",
					 "a ladder has one workload, and %zu were chosen",
					 workloads->count);
	for (size_t i = 0; i < workloads->count && !result; i++)
		if (workload_writes(&workloads->items[i]) || workloads->items[i].stream_count > 1)
			result = verb_refuse_usage(
				invocation, "read-only-target",
				"%s writes or is a mix, and raw drives are only read, by one stream",
				workloads->items[i].name);
	return result;
}

int bench_aim(struct invocation *invocation, struct bench_options *options,
	      struct campaign *campaign)
{
	enum campaign_kind kind = options->wishes.kind;
	struct testbed *target = &campaign->target;
	int result = kind == CAMPAIGN_RUN ? bench_choose_workloads(invocation, options, true,
								   &campaign->workloads)
					  : choose_reads(invocation, options, &campaign->workloads);

	if (result)
		return result;
	if (kind == CAMPAIGN_ACCEPT)
		return find_drives(invocation, campaign);
	result = testbed_find(target, &campaign->inventory, invocation->operands.items[0],
			      &invocation->error);
	if (!result && target->is_folder && (invocation->token || options->wipes))
		return verb_refuse_usage(invocation, "conflicting-options",
					 "--token and --wipe are for a device, and %s is a folder",
					 target->label);
	if (result || target->is_folder || kind != CAMPAIGN_RUN)
		return result;
	return invocation->token ? 0 : keep_to_reading(invocation, campaign);
}
