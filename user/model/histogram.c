// SPDX-License-Identifier: MIT
#include "model/histogram.h"

#include <glib.h>
#include <math.h>
#include <stddef.h>

/* A live view goes through thousands of histograms, and whole blocks take far fewer branches. */
#define BLOCK_BUCKETS 22
#define BLOCK_COUNT (BUCKET_COUNT / BLOCK_BUCKETS)
_Static_assert(BUCKET_COUNT % BLOCK_BUCKETS == 0, "a bucket is in no block");

uint64_t bucket_lower_ns(uint32_t bucket)
{
	return bucket ? bucket_edge_ns(bucket - 1) + 1 : 0;
}

uint64_t bucket_upper_ns(uint32_t bucket)
{
	return bucket < BUCKET_OVERFLOW ? bucket_edge_ns(bucket) : UNBOUNDED_NS;
}

static uint64_t block_count(const struct histogram *histogram, uint32_t block)
{
	const __u64 *buckets = &histogram->buckets[(size_t)block * BLOCK_BUCKETS];
	uint64_t count = 0;

#pragma GCC unroll 22
	for (uint32_t i = 0; i < BLOCK_BUCKETS; i++)
		count += buckets[i];
	return count;
}

uint64_t histogram_count(const struct histogram *histogram)
{
	uint64_t count = 0;

	for (uint32_t i = 0; i < BLOCK_COUNT; i++)
		count += block_count(histogram, i);
	return count;
}

/* One cache line decides: a sample adds to the sum unless it took 0 ns, which is bucket 0. */
bool histogram_was_written(const struct histogram *histogram)
{
	return histogram->sum_ns | histogram->bytes | histogram->errors | histogram->requeues |
	       histogram->failovers | histogram->remote | histogram->buckets[0];
}

/* A sample that was being recorded during a reading may be in its bucket but not yet in the sum. */
bool histogram_is_empty(const struct histogram *histogram)
{
	return !histogram_was_written(histogram) && !histogram_count(histogram);
}

void histogram_merge(struct histogram *restrict into, const struct histogram *restrict from)
{
#pragma GCC unroll 11
	for (uint32_t i = 0; i < BUCKET_COUNT; i++)
		into->buckets[i] += from->buckets[i];
	into->sum_ns += from->sum_ns;
	into->bytes += from->bytes;
	into->errors += from->errors;
	into->requeues += from->requeues;
	into->failovers += from->failovers;
	into->remote += from->remote;
}

void histogram_subtract(struct histogram *restrict from, const struct histogram *restrict earlier)
{
	/* A live bucket that has overflowed can fall. That is counted as a loss. */
	for (uint32_t i = 0; i < BUCKET_COUNT; i++)
		from->buckets[i] -= MIN(from->buckets[i], earlier->buckets[i]);
	from->sum_ns -= earlier->sum_ns;
	from->bytes -= earlier->bytes;
	from->errors -= earlier->errors;
	from->requeues -= earlier->requeues;
	from->failovers -= earlier->failovers;
	from->remote -= earlier->remote;
}

uint32_t histogram_rank_bucket(const struct histogram *histogram, uint32_t parts, uint32_t of)
{
	uint64_t blocks[BLOCK_COUNT], count = 0, seen = 0, rank;
	uint32_t block;

	for (block = 0; block < BLOCK_COUNT; block++) {
		blocks[block] = block_count(histogram, block);
		count += blocks[block];
	}
	rank = count / of * parts + (count % of * parts + of - 1) / of;
	for (block = 0; block < BLOCK_COUNT && seen + blocks[block] < rank; block++)
		seen += blocks[block];
	for (uint32_t i = block * BLOCK_BUCKETS; i < BUCKET_OVERFLOW; i++) {
		seen += histogram->buckets[i];
		if (seen && seen >= rank)
			return i;
	}
	return BUCKET_OVERFLOW;
}

uint64_t bucket_middle_ns(uint32_t bucket)
{
	uint64_t lower = bucket_lower_ns(bucket), upper = bucket_upper_ns(bucket);

	if (bucket == 0)
		return upper;
	if (bucket == BUCKET_OVERFLOW)
		return lower;
	return (uint64_t)llround(sqrt((double)lower * (double)upper));
}

uint64_t histogram_quantile_ns(const struct histogram *histogram, uint32_t parts, uint32_t of)
{
	return bucket_middle_ns(histogram_rank_bucket(histogram, parts, of));
}
