/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * Latency buckets. The BPF programs and user space both compile this file.
 *
 * Bucket i ends, inclusively, at 2^(i/8 - 24) seconds: Prometheus's native-histogram edges at
 * schema 3, from 59.6 ns to 64 s. One more bucket takes everything longer.
 */
#pragma once

#include <linux/types.h>

#define BUCKETS_PER_OCTAVE 8
#define BUCKET_OVERFLOW 241
#define BUCKET_COUNT 242

/*
 * The edges of the highest buckets in nanoseconds, floor(2^(i/8 - 24) * 10^9). Halving one gives
 * the edge an octave lower with no further error. The last is not a bucket's edge; it only closes
 * the octave from 2^35 to 2^36 ns.
 */
#define BUCKET_TOP_FIRST 233
#define BUCKET_TOP_0 34896247445ULL
#define BUCKET_TOP_1 38054627680ULL
#define BUCKET_TOP_2 41498865748ULL
#define BUCKET_TOP_3 45254833995ULL
#define BUCKET_TOP_4 49350746413ULL
#define BUCKET_TOP_5 53817370576ULL
#define BUCKET_TOP_6 58688258765ULL
#define BUCKET_TOP_7 64000000000ULL
#define BUCKET_TOP_8 69792494890ULL

/* The largest number of nanoseconds in a bucket below BUCKET_OVERFLOW. */
static inline __u64 bucket_edge_ns(__u32 bucket)
{
	static const __u64 top[BUCKETS_PER_OCTAVE] = {
		BUCKET_TOP_0, BUCKET_TOP_1, BUCKET_TOP_2, BUCKET_TOP_3,
		BUCKET_TOP_4, BUCKET_TOP_5, BUCKET_TOP_6, BUCKET_TOP_7,
	};
	__u32 below_top = BUCKET_OVERFLOW - 1 - bucket;

	return top[BUCKETS_PER_OCTAVE - 1 - below_top % BUCKETS_PER_OCTAVE] >>
	       (below_top / BUCKETS_PER_OCTAVE);
}

/* Shifts left by 2^log_bits if the value stays below 2^36, and adds that to *shift. No branch. */
static inline __attribute__((always_inline)) __u64 bucket_scale(__u64 value, __u32 log_bits,
								__u64 *shift)
{
	__u64 bits = ((value - (1ULL << (36 - (1U << log_bits)))) >> 63) << log_bits;

	*shift += bits;
	return value << bits;
}

#define BUCKET_CELL(n) (BUCKET_TOP_##n << 8 | (BUCKET_TOP_FIRST + (n)))

/*
 * Every octave of nanoseconds has its edges in the same places, so a value is scaled into the
 * highest one. A sixteenth of an octave is narrower than a bucket and holds at most one edge: the
 * table gives the first edge at or above each sixteenth, and one comparison settles the side.
 */
static inline __attribute__((always_inline)) __u64 bucket_of_ns(__u64 ns)
{
	static const __u64 cells[16] = {
		BUCKET_CELL(0), BUCKET_CELL(1), BUCKET_CELL(2), BUCKET_CELL(2),
		BUCKET_CELL(3), BUCKET_CELL(3), BUCKET_CELL(4), BUCKET_CELL(5),
		BUCKET_CELL(5), BUCKET_CELL(5), BUCKET_CELL(6), BUCKET_CELL(6),
		BUCKET_CELL(7), BUCKET_CELL(7), BUCKET_CELL(8), BUCKET_CELL(8),
	};
	__u64 shift = 0, cell;

	if (ns <= BUCKET_TOP_7 >> 30)
		return 0;
	if (ns > BUCKET_TOP_7)
		return BUCKET_OVERFLOW;

	ns = bucket_scale(ns, 4, &shift);
	ns = bucket_scale(ns, 3, &shift);
	ns = bucket_scale(ns, 2, &shift);
	ns = bucket_scale(ns, 1, &shift);
	ns = bucket_scale(ns, 0, &shift);
	cell = cells[(ns >> 31) & 15];
	return (cell & 0xff) + (((cell >> 8) - ns) >> 63) - shift * BUCKETS_PER_OCTAVE;
}
