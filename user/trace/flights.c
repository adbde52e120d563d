// SPDX-License-Identifier: MIT
#include "trace/flights.h"

#include <unistd.h>

#include "base/clock.h"

#define TRUSTED_AGE_NS (100 * NS_PER_MS)

static void add_request(struct flight *flight, uint64_t issue_ns, uint64_t now)
{
	flight->count++;
	if (issue_ns < now && now - issue_ns > flight->oldest_ns)
		flight->oldest_ns = now - issue_ns;
}

static void scan_slots(const volatile __u64 *slots, uint32_t tags, struct flight *flight)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	for (uint32_t tag = 0; tag < tags; tag++) {
		uint64_t issue_ns = slots[tag];

		if (issue_ns)
			add_request(flight, issue_ns, now);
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
		uint64_t now = clock_ns(CLOCK_MONOTONIC);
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
		sweep->first_ns = clock_ns(CLOCK_MONOTONIC);
	for (uint32_t queue = 0; queue < source->disk->queues.count && !result; queue++) {
		struct flight flight = { .diskseq = source->disk->state.diskseq, .queue = queue };
		const volatile __u64 *slots = NULL;
		uint32_t tags = pages_slots(source->pages, queue, &slots);

		scan_slots(slots, tags, &flight);
		if (!sweep->is_finished || flight.oldest_ns > TRUSTED_AGE_NS)
			is_unsettled |= ask_kernel(source, slots, tags, sweep->first_ns, &flight);
		if (flight.count)
			result = snapshot_add_flight(into, flight);
	}
	sweep->is_finished = !is_unsettled;
	return result;
}
