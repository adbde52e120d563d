// SPDX-License-Identifier: MIT
#include "trace/fold_rows.h"

#include <errno.h>
#include <stdlib.h>

struct ranking {
	size_t index;
	uint32_t p99_bucket;
	double mean_ns;
};

static int group_stage(const struct snapshot *snapshot, enum stage stage, uint32_t by,
		       struct snapshot *into)
{
	int result = 0;

	snapshot_free(into);
	for (size_t i = 0; i < snapshot->row_count && !result; i++)
		if (snapshot->rows[i]->key.stage == stage)
			result = snapshot_add(into, &snapshot->rows[i]->key, by,
					      &snapshot->rows[i]->histogram);
	return result;
}

static struct ranking rank(const struct histogram *histogram, size_t index)
{
	uint64_t count = histogram_count(histogram);

	/* Requeues and no completion: as slow as it gets. */
	if (!count)
		return (struct ranking){ index, BUCKET_COUNT, 0 };
	return (struct ranking){ index, histogram_rank_bucket(histogram, 99, 100),
				 (double)histogram->sum_ns / (double)count };
}

static int slowest_first(const void *left, const void *right)
{
	const struct ranking *a = left, *b = right;

	if (a->p99_bucket != b->p99_bucket)
		return a->p99_bucket > b->p99_bucket ? -1 : 1;
	if (a->mean_ns != b->mean_ns)
		return a->mean_ns > b->mean_ns ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

static int keep_slowest(struct folded *folded, size_t keep)
{
	struct snapshot all = folded->shown;
	struct ranking *rankings = calloc(all.row_count, sizeof(*rankings));
	int result = 0;

	if (!rankings)
		return -ENOMEM;
	for (size_t i = 0; i < all.row_count; i++)
		rankings[i] = rank(&all.rows[i]->histogram, i);
	qsort(rankings, all.row_count, sizeof(*rankings), slowest_first);

	folded->shown = (struct snapshot){ 0 };
	folded->other_count = all.row_count - keep;
	for (size_t i = 0; i < all.row_count && !result; i++) {
		const struct row *row = all.rows[rankings[i].index];

		if (i < keep)
			result = snapshot_add(&folded->shown, &row->key, BY_EVERYTHING,
					      &row->histogram);
		else
			histogram_merge(&folded->others, &row->histogram);
	}
	free(rankings);
	snapshot_free(&all);
	return result;
}

int fold_stage(const struct snapshot *snapshot, enum stage stage, uint32_t by, size_t limit,
	       struct folded *folded)
{
	struct snapshot merged = { 0 };
	int result;

	*folded = (struct folded){ 0 };
	result = group_stage(snapshot, stage, by, &folded->shown);
	if (result || folded->shown.row_count <= limit)
		return result;

	result = group_stage(&folded->shown, stage, by & ~(uint32_t)BY_OP, &merged);
	if (!result && merged.row_count < folded->shown.row_count) {
		snapshot_free(&folded->shown);
		folded->shown = merged;
		folded->ops_merged = true;
	} else {
		snapshot_free(&merged);
	}
	if (result || folded->shown.row_count <= limit)
		return result;
	return keep_slowest(folded, limit - 1);
}
