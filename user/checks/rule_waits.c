// SPDX-License-Identifier: MIT
/* Requests that wait in the block layer: in a scheduler, or for a tag. */
#include <string.h>

#include "checks/rules.h"

#define SCHEDULER_WAIT "scheduler-wait"
#define TAG_WAIT "tag-wait"

#define OVER_DEVICE 4
#define FULL 0.6    /* waiters are woken in batches, so some tags are always free */
#define FEW_TAGS 64 /* a queue that fills more than these has saturated its drive */

static bool has_scheduler(const struct disk *disk)
{
	return disk->state.scheduler[0] && strcmp(disk->state.scheduler, "none") != 0;
}

/* Without a scheduler this stage is the submitter's own plug, or the attempts before a retry. */
static bool check_scheduler(struct rule_context *context, struct profile *drive)
{
	const struct snapshot *snapshot = context->by_queue;
	struct finding finding = finding_about(SCHEDULER_WAIT, SEVERITY_WARNING, drive->disk);
	struct histogram wait, device;

	if (!has_scheduler(drive->disk) ||
	    !rule_context_has(context, SCHEDULER_WAIT, BIT(STAGE_QUEUE) | BY_DEVICE | BY_OP))
		return false;
	wait = rows_sum(rows_of_disk(snapshot, STAGE_QUEUE, drive->diskseq), DATA_OPS);
	device = rows_sum(rows_of_disk(snapshot, STAGE_DEVICE, drive->diskseq), DATA_OPS);
	if (histogram_count(&wait) < MIN_SAMPLES) {
		rule_context_skip(context, SCHEDULER_WAIT, drive->disk, TOO_FEW_SAMPLES);
		return false;
	}
	if (percentile_ns(&wait, 50) < OVER_DEVICE * percentile_ns(&device, 50) ||
	    mean_ns(&wait) < OVER_DEVICE * mean_ns(&device))
		return false;
	finding.weight = mean_ns(&wait);
	/* Holding requests back to sort them is what a spinning disk's scheduler is for. */
	if (drive->disk->rotational)
		finding.severity = SEVERITY_INFO;
	WRITE(finding.evidence,
	      "The requests of %s wait in the %s scheduler, not in the drive: over %s requests, the median time is %s before issue to the drive, and %s after.",
	      disk_phrase(drive->disk).text, drive->disk->state.scheduler,
	      format_count(histogram_count(&wait)).text, format_ns(percentile_ns(&wait, 50)).text,
	      format_ns(percentile_ns(&device, 50)).text);
	WRITE(finding.remedy, "An NVMe drive is usually best with the scheduler 'none'.");
	WRITE(finding.command, "grep -r . /sys/block/%s/queue/iosched",
	      shell_word(drive->disk->name).text);
	drive->is_congested = true;
	rule_context_report(context, &finding);
	return true;
}

/* How many requests a hardware queue can have, or 0 if that is not known. */
static uint32_t limit_of(const struct disk *disk, int queue)
{
	if (disk->state.requests || has_scheduler(disk))
		return disk->state.requests;
	return queue >= 0 && (uint32_t)queue < disk->queues.count ? disk->queues.items[queue].tags
								  : 0;
}

/*
 * `rest` is one disk's `queue` stage, from which this takes the rows up to and including `queue`.
 */
static double take_waiting_ns(struct rows *rest, int queue)
{
	while (rest->count && rest->items[0]->key.queue < queue)
		rows_take(rest, same_queue);
	if (!rest->count || rest->items[0]->key.queue != queue)
		return 0;
	return (double)rows_sum(rows_take(rest, same_queue), ALL_OPS).sum_ns;
}

/* No probe sees the wait for a tag, but a queue that always uses all its tags implies that wait. */
/* The time that applications were seen to wait for its tags. */
static uint64_t tag_wait_ns(const struct rule_context *context, const struct profile *drive)
{
	const struct operation_totals *totals = &context->operations;
	uint64_t sum_ns = 0;

	for (size_t i = 0; i < totals->lost_time_count; i++)
		if (!strcmp(totals->lost_times[i].wait.name, WAIT_TAG) &&
		    !strcmp(totals->lost_times[i].wait.device, drive->disk->device))
			sum_ns += totals->lost_times[i].major_ns;
	return sum_ns;
}

static void check_tags(struct rule_context *context, struct profile *drive)
{
	struct rows rest = rows_of_disk(context->by_queue, STAGE_DEVICE, drive->diskseq);
	struct rows waits = rows_of_disk(context->by_queue, STAGE_QUEUE, drive->diskseq);
	struct finding finding = finding_about(TAG_WAIT, SEVERITY_INFO, drive->disk);
	const uint64_t waited_ns = tag_wait_ns(context, drive);
	uint32_t limit = 0;
	int fullest = 0;

	while (rest.count) {
		int queue = rest.items[0]->key.queue;
		struct histogram done = rows_sum(rows_take(&rest, same_queue), ALL_OPS);
		double depth = ratio((double)done.sum_ns + take_waiting_ns(&waits, queue),
				     (double)context->by_queue->span_ns);
		double fill = ratio(depth, limit_of(drive->disk, queue));

		if (histogram_count(&done) >= MIN_SAMPLES && fill > finding.weight) {
			finding.weight = fill;
			fullest = queue;
			limit = limit_of(drive->disk, queue);
		}
	}
	if (!limit || (finding.weight < FULL && waited_ns < context->snapshot->span_ns))
		return;
	WRITE(finding.evidence,
	      "%s is out of tags: on average queue %d uses %s of its %u tags, so further I/O waits before it becomes a request.",
	      disk_phrase(drive->disk).text, fullest, percent(finding.weight).text, limit);
	if (waited_ns)
		WRITE(finding.evidence, " Applications lost %s to that.",
		      format_ns((double)waited_ns).text);
	else
		WRITE(finding.evidence, " No stage shows that wait.");
	if (limit < FEW_TAGS && !drive->disk->rotational) {
		finding.severity = SEVERITY_WARNING;
		WRITE(finding.remedy, "Raise nr_requests, or the controller's queue size.");
	} else {
		WRITE(finding.remedy,
		      "The drive gets more I/O than it can serve: submit less at once.");
	}
	WRITE(finding.command, "grep . /sys/block/%s/{queue/nr_requests,mq/%d/nr_tags}",
	      shell_word(drive->disk->name).text, fullest);
	drive->is_congested = true;
	rule_context_report(context, &finding);
}

void check_queue_waits(struct rule_context *context)
{
	FOR_EACH_PROFILE(drive, context)
		if (!drive->is_array && !drive->is_faulty && drive->ios &&
		    !check_scheduler(context, drive) &&
		    rule_context_has(context, TAG_WAIT, BY_QUEUE))
			check_tags(context, drive);
}
