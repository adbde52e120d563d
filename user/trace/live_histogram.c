// SPDX-License-Identifier: MIT
#include "trace/live_histogram.h"

#include <stddef.h>

#define HALF_FULL (1U << 31)

/* Two buckets in one load. The pairs are aligned, so neither counter can be read in halves. */
typedef __u32 live_pair __attribute__((vector_size(8), may_alias));
typedef __u64 wide_pair __attribute__((vector_size(16), aligned(8), may_alias));
_Static_assert(BUCKET_COUNT % 2 == 0 && offsetof(struct live_histogram, buckets) % 8 == 0,
	       "the buckets are not whole, aligned pairs");

/* One cache line decides: a sample adds to the sum unless it took 0 ns, which is bucket 0. */
bool live_histogram_was_written(const volatile struct live_histogram *live)
{
	return live->sum_ns | live->bytes | live->errors | live->requeues | live->failovers |
	       live->remote | live->buckets[0];
}

void live_histogram_read(const volatile struct live_histogram *live, struct histogram *into)
{
	const volatile live_pair *pairs = (const volatile live_pair *)live->buckets;

#pragma GCC unroll 11
	for (uint32_t i = 0; i < BUCKET_COUNT / 2; i++) {
		const live_pair pair = pairs[i];

		((wide_pair *)into->buckets)[i] = __builtin_convertvector(pair, wide_pair);
	}
	into->sum_ns = live->sum_ns;
	into->bytes = live->bytes;
	into->errors = live->errors;
	into->requeues = live->requeues;
	into->failovers = live->failovers;
	into->remote = live->remote;
}

bool live_histogram_drain(volatile struct live_histogram *live, struct histogram *taken)
{
	bool has_taken = false;

	if (!live_histogram_was_written(live))
		return false;
	*taken = (struct histogram){ 0 };
	/* A bucket is never emptied, or a row that only counts would look unused. */
	for (uint32_t i = 0; i < BUCKET_COUNT; i++) {
		if (live->buckets[i] <= HALF_FULL)
			continue;
		__atomic_fetch_sub(&live->buckets[i], HALF_FULL, __ATOMIC_RELAXED);
		taken->buckets[i] = HALF_FULL;
		has_taken = true;
	}
	return has_taken;
}
