// SPDX-License-Identifier: MIT
/* Completions that arrive on another CPU than the one that submitted them. */
#include "checks/rules.h"

#define ID "remote-completions"
#define MIN_IOS 200
#define MIN_SHARE 0.5
/* With fewer queues than CPUs this is normal, and harmless unless the handover is slow. */
#define COSTLY_SHARE 0.5

struct hop {
	const struct profile *drive;
	struct histogram device, complete;
};

static struct hop hop_of(const struct rule_context *context, const struct profile *drive)
{
	const struct snapshot *snapshot = context->by_queue;

	return (struct hop){
		drive,
		rows_sum(rows_of_disk(snapshot, STAGE_DEVICE, drive->diskseq), ALL_OPS),
		rows_sum(rows_of_disk(snapshot, STAGE_COMPLETE, drive->diskseq), ALL_OPS),
	};
}

static void report(struct rule_context *context, const struct hop *hop, struct finding *finding)
{
	const struct disk *disk = hop->drive->disk;
	double hop_ns = percentile_ns(&hop->complete, 50);
	double device_ns = percentile_ns(&hop->device, 50);

	if (histogram_count(&hop->complete) >= MIN_SAMPLES && hop_ns >= COSTLY_SHARE * device_ns)
		finding->severity = SEVERITY_WARNING;
	if (hop_ns > 0)
		WRITE(finding->evidence,
		      " The step from the interrupt to completion takes %s of its median latency of %s.",
		      format_ns(hop_ns).text, format_ns(device_ns).text);
	WRITE(finding->evidence, " It has %s.", counted(disk->queues.count, "hardware queue").text);
	WRITE(finding->remedy,
	      "Submit from the CPUs that handle the drive's interrupts, or give the drive a queue for each CPU.");
	suggest_trace(finding, disk, "--by queue --stages device,complete --with cpu");
	rule_context_report(context, finding);
}

/* A completion that is sent back to its submitter is counted only for the whole node. */
static void check_reaping(struct rule_context *context, const struct hop *slowest)
{
	const struct cpu_cost *cost = &context->by_queue->cpu;
	double share = ratio((double)cost->reaped_remotely, (double)cpu_cost_ios(cost));
	struct finding finding = finding_about(ID, SEVERITY_INFO, slowest->drive->disk);

	if (share < MIN_SHARE)
		return;
	WRITE(finding.evidence,
	      "%s of the node's completions are reaped on a different CPU from the submitter's, and %s spends the most time passing them on.",
	      percent(share).text, disk_phrase(slowest->drive->disk).text);
	report(context, slowest, &finding);
}

void check_remote_completions(struct rule_context *context)
{
	struct hop farthest = { 0 }, slowest = { 0 };
	struct finding finding;
	size_t count = 0;

	FOR_EACH_PROFILE(drive, context) {
		struct hop hop;

		if (!profile_is_pcie(drive) || drive->ios < MIN_IOS ||
		    !rule_context_has(context, ID, BIT(FEATURE_CPU)))
			continue;
		hop = hop_of(context, drive);
		if (hop.complete.sum_ns > slowest.complete.sum_ns)
			slowest = hop;
		if (ratio((double)hop.device.remote, (double)histogram_count(&hop.device)) <
		    MIN_SHARE)
			continue;
		count++;
		if (hop.device.remote > farthest.device.remote)
			farthest = hop;
	}
	if (!farthest.drive) {
		if (slowest.drive)
			check_reaping(context, &slowest);
		return;
	}
	finding = finding_about(ID, SEVERITY_INFO, farthest.drive->disk);
	WRITE(finding.evidence,
	      "%s completes %s of its I/O on a different CPU from the submitter's",
	      disk_phrase(farthest.drive->disk).text,
	      percent(ratio((double)farthest.device.remote,
			    (double)histogram_count(&farthest.device)))
		      .text);
	if (count > 1)
		WRITE(finding.evidence, "; the share is also half or more on %s",
		      counted(count - 1, "other drive").text);
	WRITE(finding.evidence, ".");
	report(context, &farthest, &finding);
}
