// SPDX-License-Identifier: MIT
#include "model/queue_loads.h"

#include <glib.h>

void loads_add(struct queue_loads *loads, uint64_t diskseq, uint32_t queue,
	       const struct histogram *histogram)
{
	uint64_t count = histogram_count(histogram);

	if (!count)
		return;
	if (loads->count >= loads->capacity) {
		loads->capacity = 2 * loads->count + 1;
		loads->items = g_renew(struct queue_load, loads->items, loads->capacity);
	}
	loads->items[loads->count++] = (struct queue_load){
		.diskseq = diskseq,
		.count = count,
		.sum_ns = histogram->sum_ns,
		.queue = queue,
		.p50_bucket = (uint8_t)histogram_rank_bucket(histogram, 1, 2),
		.p99_bucket = (uint8_t)histogram_rank_bucket(histogram, 99, 100),
	};
}

static bool same_queue(const struct row_key *a, const struct row_key *b)
{
	return a->stage == b->stage && a->diskseq == b->diskseq && a->queue == b->queue;
}

void loads_add_snapshot(struct queue_loads *loads, const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->row_count;) {
		const struct row_key *key = &snapshot->rows[i]->key;
		struct histogram sum = { 0 };

		for (; i < snapshot->row_count && same_queue(key, &snapshot->rows[i]->key); i++)
			histogram_merge(&sum, &snapshot->rows[i]->histogram);
		if (key->stage == STAGE_DEVICE && key->queue != ANY_QUEUE)
			loads_add(loads, key->diskseq, (uint32_t)key->queue, &sum);
	}
}

struct queue_loads loads_of_disk(const struct queue_loads *loads, uint64_t diskseq)
{
	size_t first = 0, end;

	while (first < loads->count && loads->items[first].diskseq != diskseq)
		first++;
	for (end = first; end < loads->count && loads->items[end].diskseq == diskseq;)
		end++;
	return (struct queue_loads){ .items = end > first ? &loads->items[first] : NULL,
				     .count = end - first };
}

void loads_free(struct queue_loads *loads)
{
	g_free(loads->items);
	*loads = (struct queue_loads){ 0 };
}
