// SPDX-License-Identifier: MIT
#include "model/queue_loads.h"

#include <errno.h>

#include "util/vector.h"

int loads_add(struct queue_loads *loads, uint64_t diskseq, uint32_t queue,
	      const struct histogram *histogram)
{
	uint64_t count = histogram_count(histogram);
	struct queue_load *items;

	if (!count)
		return 0;
	items = vector_grow(loads->items, loads->count, sizeof(*items));
	if (!items)
		return -ENOMEM;
	loads->items = items;
	items[loads->count++] = (struct queue_load){
		.diskseq = diskseq,
		.count = count,
		.sum_ns = histogram->sum_ns,
		.queue = queue,
		.p50_bucket = (uint8_t)histogram_rank_bucket(histogram, 1, 2),
		.p99_bucket = (uint8_t)histogram_rank_bucket(histogram, 99, 100),
	};
	return 0;
}

static bool same_queue(const struct row_key *a, const struct row_key *b)
{
	return a->stage == b->stage && a->diskseq == b->diskseq && a->queue == b->queue;
}

int loads_add_snapshot(struct queue_loads *loads, const struct snapshot *snapshot)
{
	int result = 0;

	for (size_t i = 0; i < snapshot->row_count && !result;) {
		const struct row_key *key = &snapshot->rows[i]->key;
		struct histogram sum = { 0 };

		for (; i < snapshot->row_count && same_queue(key, &snapshot->rows[i]->key); i++)
			histogram_merge(&sum, &snapshot->rows[i]->histogram);
		if (key->stage == STAGE_DEVICE && key->queue != ANY_QUEUE)
			result = loads_add(loads, key->diskseq, (uint32_t)key->queue, &sum);
	}
	return result;
}

struct queue_loads loads_of_disk(const struct queue_loads *loads, uint64_t diskseq)
{
	size_t first = 0, end;

	while (first < loads->count && loads->items[first].diskseq != diskseq)
		first++;
	for (end = first; end < loads->count && loads->items[end].diskseq == diskseq;)
		end++;
	return (struct queue_loads){ end > first ? &loads->items[first] : NULL, end - first };
}

void loads_free(struct queue_loads *loads)
{
	free(loads->items);
	*loads = (struct queue_loads){ 0 };
}
