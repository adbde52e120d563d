// SPDX-License-Identifier: MIT
#include "trace/inflight.h"

#include <unistd.h>

#include "sys/kernel_clock.h"
#include "util/clock.h"

#define TRUSTED_AGE_NS (100 * NS_PER_MS)
#define SLOTS_PER_LINE (CACHE_LINE_BYTES / sizeof(__u64))
/* Polls are counted, not timed, so that a pause of the whole machine does not use them up. */
#define PROGRESS_POLLS 30
#define PROGRESS_POLL_NS (10 * NS_PER_MS)
#define SAME_ISSUE_NS (20 * NS_PER_MS) /* the kernel's own times are in jiffies */

static void add_request(struct inflight *inflight, uint64_t issue_ns, uint64_t now)
{
	inflight->count++;
	if (issue_ns < now && now - issue_ns > inflight->oldest_ns)
		inflight->oldest_ns = now - issue_ns;
}

/* A full node has 25 MB of slots, and nearly all are empty. */
static bool line_is_empty(const volatile __u64 *slots)
{
	return !(slots[0] | slots[1] | slots[2] | slots[3] | slots[4] | slots[5] | slots[6] |
		 slots[7]);
}

/* `ahead` are the slots that will be scanned next. */
static void scan_slots(const volatile __u64 *slots, const volatile __u64 *ahead, uint32_t tags,
		       struct inflight *inflight)
{
	uint64_t now = kernel_clock_ns();

	for (uint32_t first = 0; first < tags; first += SLOTS_PER_LINE) {
		__builtin_prefetch((const void *)(ahead + first));
		if (line_is_empty(slots + first))
			continue;
		for (uint32_t tag = first; tag < first + SLOTS_PER_LINE; tag++) {
			uint64_t issue_ns = slots[tag];

			if (issue_ns)
				add_request(inflight, issue_ns, now);
		}
	}
}

/*
 * Checks a queue against the kernel's table of requests. Returns whether to check again next time,
 * because an old request has no slot or because the queue could not be read.
 */
static bool ask_kernel(const struct inflight_source *source, const volatile __u64 *slots,
		       uint32_t tags, uint64_t first_scan_ns, struct inflight *inflight)
{
	int directory = host_open_queue(source->host, source->disk, inflight->queue);
	struct inflight checked = { .diskseq = inflight->diskseq, .queue = inflight->queue };
	bool needs_recheck = false, has_failed = false;

	for (uint32_t first = 0; first < tags; first += SLOTS_PER_PAGE) {
		/* Read the clock first, so that a request's age is never overstated. */
		uint64_t now = kernel_clock_ns();
		const struct inspection *seen =
			inspector_look(source->inspector, directory, source->disk, first);

		has_failed |= !seen;
		for (uint32_t i = 0; seen && i < SLOTS_PER_PAGE; i++) {
			uint64_t ours = slots[first + i], kernels = seen->issue_ns[i];

			if (!kernels)
				continue;
			add_request(&checked, ours ? ours : kernels, now);
			needs_recheck |= !ours && kernels < first_scan_ns;
		}
	}
	if (directory >= 0)
		close(directory);
	/* A reset removes the queue from sysfs for a while. Keep the slots' figures then. */
	if (!has_failed)
		*inflight = checked;
	return needs_recheck || has_failed;
}

/* Counts the requests that are at least `age_ns` old. Returns -1 if a queue cannot be read. */
static long count_issued_before(const struct inflight_source *source, const struct inflight *queues,
				size_t queue_count, uint64_t age_ns, uint64_t now)
{
	long count = 0;

	for (size_t i = 0; i < queue_count && count >= 0; i++) {
		const volatile __u64 *slots = NULL;
		uint32_t tags = pages_slots(source->pages, queues[i].queue, &slots);
		int directory;

		if (queues[i].oldest_ns < age_ns)
			continue;
		directory = host_open_queue(source->host, source->disk, queues[i].queue);
		for (uint32_t first = 0; first < tags && count >= 0; first += SLOTS_PER_PAGE) {
			const struct inspection *seen =
				inspector_look(source->inspector, directory, source->disk, first);

			if (!seen)
				count = -1;
			for (uint32_t tag = 0; seen && tag < SLOTS_PER_PAGE; tag++) {
				uint64_t ours = slots[first + tag], kernels = seen->issue_ns[tag];

				count += kernels && (ours ? ours : kernels) + age_ns <= now;
			}
		}
		if (directory >= 0)
			close(directory);
	}
	return count;
}

/* Each stuck disk halves the wait for the next, so that all together take at most 0.6 s. */
static unsigned int polls_left(const struct snapshot *snapshot, size_t end)
{
	unsigned int polls = PROGRESS_POLLS;

	for (size_t next = 0; next < end;) {
		const struct inflight disk = snapshot_disk_inflight(snapshot, &next);

		if (inflight_stuck_ns(&disk))
			polls /= 2;
	}
	return polls;
}

/*
 * A queue is moving if a request completes that has waited at least half as long as the oldest.
 * Newer requests prove nothing, because they can overtake a hung one. The disk's queues begin at
 * index `first`.
 */
static bool is_moving(const struct inflight_source *source, const struct snapshot *snapshot,
		      size_t first, uint64_t oldest_ns, uint64_t now)
{
	const struct timespec pause = { .tv_nsec = PROGRESS_POLL_NS };
	const struct inflight *queues = snapshot->inflight + first;
	const size_t queue_count = snapshot->inflight_count - first;
	const long before = count_issued_before(source, queues, queue_count, oldest_ns / 2, now);
	long waiting = before;

	if (before < 2)
		return false;
	for (unsigned int polls = polls_left(snapshot, first); polls && waiting >= before;
	     polls--) {
		nanosleep(&pause, NULL);
		waiting = count_issued_before(source, queues, queue_count, oldest_ns / 2, now);
	}
	return waiting >= 0 && waiting < before;
}

static void mark_if_moving(const struct inflight_source *source, struct inflight_scan *scan,
			   struct snapshot *snapshot, size_t first)
{
	size_t next = first;
	const uint64_t oldest_ns = snapshot_disk_inflight(snapshot, &next).oldest_ns;
	const uint64_t now = kernel_clock_ns(), issue_ns = now - oldest_ns;

	if (oldest_ns < STUCK_NS || issue_ns < scan->stuck_issue_ns + SAME_ISSUE_NS)
		return;
	if (!is_moving(source, snapshot, first, oldest_ns, now)) {
		scan->stuck_issue_ns = issue_ns;
		return;
	}
	for (size_t i = first; i < snapshot->inflight_count; i++)
		snapshot->inflight[i].is_moving = true;
}

void inflight_read(const struct inflight_source *source, struct inflight_scan *scan,
		   struct snapshot *into)
{
	const size_t first = into->inflight_count;
	bool needs_recheck = false;

	if (!scan->first_ns)
		scan->first_ns = kernel_clock_ns();
	for (uint32_t queue = 0; queue < source->disk->queues.count; queue++) {
		struct inflight inflight = { .diskseq = source->disk->state.diskseq,
					     .queue = queue };
		const volatile __u64 *slots = NULL, *ahead;
		uint32_t tags = pages_slots(source->pages, queue, &slots);

		ahead = slots;
		pages_slots(source->pages, queue + 1, &ahead);
		scan_slots(slots, ahead, tags, &inflight);
		if (!scan->is_finished || inflight.oldest_ns > TRUSTED_AGE_NS)
			needs_recheck |= ask_kernel(source, slots, tags, scan->first_ns, &inflight);
		if (inflight.count)
			snapshot_add_inflight(into, inflight);
	}
	scan->is_finished = !needs_recheck;
	if (into->inflight_count > first)
		mark_if_moving(source, scan, into, first);
}
