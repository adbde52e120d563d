/* SPDX-License-Identifier: MIT */
/* What each hardware queue did in the `device` stage, in few enough bytes for thousands of them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "model/snapshot.h"

struct queue_load {
	uint64_t diskseq;
	uint64_t count, sum_ns; /* of all ops; the count is not 0 */
	uint32_t queue;
	uint8_t p50_bucket, p99_bucket;
};

/* All zeros is an empty list. A disk's queues are together, and in order. */
struct queue_loads {
	struct queue_load *items;
	size_t count, capacity;
};

/* Adds nothing if the histogram has no samples. */
void loads_add(struct queue_loads *loads, uint64_t diskseq, uint32_t queue,
	       const struct histogram *histogram);
/* From the rows that are split by queue. */
void loads_add_snapshot(struct queue_loads *loads, const struct snapshot *snapshot);
/* One disk's part of the list, which must not be freed. */
struct queue_loads loads_of_disk(const struct queue_loads *loads, uint64_t diskseq);
void loads_free(struct queue_loads *loads);
