// SPDX-License-Identifier: MIT
#include "trace/flights.h"

#include <unistd.h>

#include "base/clock.h"
#include "host/kernel_clock.h"

#define TRUSTED_AGE_NS (100 * NS_PER_MS)
#define SLOTS_PER_LINE (CACHE_LINE_BYTES / sizeof(__u64))

static void add_request(struct flight *flight, uint64_t issue_ns, uint64_t now)
{
	flight->count++;
	if (issue_ns < now && now - issue_ns > flight->oldest_ns)
		flight->oldest_ns = now - issue_ns;
}

/* A full node has 25 MB of slots, and nearly all are empty. */
static bool line_is_empty(const volatile __u64 *slots)
{
	return !(slots[0] | slots[1] | slots[2] | slots[3] | slots[4] | slots[5] | slots[6] |
		 slots[7]);
}

/* `ahead` are the slots that will be scanned next. */
static void scan_slots(const volatile __u64 *slots, const volatile __u64 *ahead, uint32_t tags,
		       struct flight *flight)
{
	uint64_t now = kernel_clock_ns();

	for (uint32_t first = 0; first < tags; first += SLOTS_PER_LINE) {
		__builtin_prefetch((const void *)(ahead + first));
		if (line_is_empty(slots + first))
			continue;
		for (uint32_t tag = first; tag < first + SLOTS_PER_LINE; tag++) {
			uint64_t issue_ns = slots[tag];

			if (issue_ns)
				add_request(flight, issue_ns, now);
		}
	}
}

/* Returns whether the sweep must go on: a request has no slot, or the queue could not be read. */
static bool ask_kernel(const struct flight_source *source, const volatile __u64 *slots,
		       uint32_t tags, uint64_t sweep_ns, struct flight *flight)
{
	int directory = host_open_queue(source->host, source->disk, flight->queue);
	struct flight checked = { .diskseq = flight->diskseq, .queue = flight->queue };
	bool is_unsettled = false, has_failed = false;

	for (uint32_t first = 0; first < tags; first += SLOTS_PER_PAGE) {
		/* Before the look: a request seen in flight was then at least this old. */
		uint64_t now = kernel_clock_ns();
		const struct inspection *seen =
			inspector_look(source->inspector, directory, source->disk, first);

		has_failed |= !seen;
		for (uint32_t i = 0; seen && i < SLOTS_PER_PAGE; i++) {
			uint64_t ours = slots[first + i], kernels = seen->issue_ns[i];

			if (!kernels)
				continue;
			add_request(&checked, ours ? ours : kernels, now);
			is_unsettled |= !ours && kernels < sweep_ns;
		}
	}
	if (directory >= 0)
		close(directory);
	/* A reset takes the queue out of sysfs for a while. The slots are then better than nothing.
	 */
	if (!has_failed)
		*flight = checked;
	return is_unsettled || has_failed;
}

int flights_read(const struct flight_source *source, struct sweep *sweep, struct snapshot *into)
{
	bool is_unsettled = false;
	int result = 0;

	if (!sweep->first_ns)
		sweep->first_ns = kernel_clock_ns();
	for (uint32_t queue = 0; queue < source->disk->queues.count && !result; queue++) {
		struct flight flight = { .diskseq = source->disk->state.diskseq, .queue = queue };
		const volatile __u64 *slots = NULL, *ahead;
		uint32_t tags = pages_slots(source->pages, queue, &slots);

		ahead = slots;
		pages_slots(source->pages, queue + 1, &ahead);
		scan_slots(slots, ahead, tags, &flight);
		if (!sweep->is_finished || flight.oldest_ns > TRUSTED_AGE_NS)
			is_unsettled |= ask_kernel(source, slots, tags, sweep->first_ns, &flight);
		if (flight.count)
			result = snapshot_add_flight(into, flight);
	}
	sweep->is_finished = !is_unsettled;
	return result;
}
