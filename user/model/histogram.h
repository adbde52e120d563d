/* SPDX-License-Identifier: MIT */
/* Latency histograms, and arithmetic on them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "bpf/store.h"

/* The overflow bucket's edge: the largest integer that every JSON reader keeps exactly. */
#define UNBOUNDED_NS ((1ULL << 53) - 1)

/* The count is the sum of the buckets, so the two cannot disagree. */
struct histogram {
	__u64 sum_ns;
	__u64 bytes;
	__u64 errors;	 /* completed with an error; also in the buckets */
	__u64 requeues;	 /* handed back to be tried again; not in the buckets */
	__u64 failovers; /* moved to another path; not in the buckets */
	__u64 remote;	 /* completed on another CPU than the submitter's; with FEATURE_CPU */
	__u64 buckets[BUCKET_COUNT];
};

/* Inclusive bounds of a bucket. */
uint64_t bucket_lower_ns(uint32_t bucket);
uint64_t bucket_upper_ns(uint32_t bucket);
/* The value that is reported for a quantile in this bucket. */
uint64_t bucket_middle_ns(uint32_t bucket);

uint64_t histogram_count(const struct histogram *histogram);
bool histogram_is_empty(const struct histogram *histogram);
/* A faster test, for skipping histograms that were never used. */
bool histogram_was_written(const struct histogram *histogram);

void histogram_merge(struct histogram *restrict into, const struct histogram *restrict from);
void histogram_subtract(struct histogram *restrict from, const struct histogram *restrict earlier);

/* The bucket of the sample ranked ceil(count * parts / of). The count must not be 0. */
uint32_t histogram_rank_bucket(const struct histogram *histogram, uint32_t parts, uint32_t of);

/*
 * That bucket's geometric midpoint, which is within 4.5% of the sample from 60 ns to 64 s. In the
 * overflow bucket it is the lower bound.
 */
uint64_t histogram_quantile_ns(const struct histogram *histogram, uint32_t parts, uint32_t of);
