// SPDX-License-Identifier: MIT
#include "trace/fold_rows.h"

#include <glib.h>
#include <stdlib.h>

struct ranking {
	size_t index;
	uint32_t p99_bucket;
	double mean_ns;
};

static struct snapshot group_stage(const struct snapshot *snapshot, enum stage stage, uint32_t by)
{
	struct snapshot grouped = { 0 };

	for (size_t i = 0; i < snapshot->row_count; i++)
		if (snapshot->rows[i]->key.stage == stage)
			snapshot_add(&grouped, &snapshot->rows[i]->key, by,
				     &snapshot->rows[i]->histogram);
	return grouped;
}

static struct ranking rank(const struct histogram *histogram, size_t index)
{
	uint64_t count = histogram_count(histogram);

	/* A row with requeues but no completion ranks as the slowest. */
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

static void keep_slowest(struct folded *folded, size_t keep)
{
	struct snapshot all = folded->shown;
	g_autofree struct ranking *rankings = g_new(struct ranking, all.row_count);

	for (size_t i = 0; i < all.row_count; i++)
		rankings[i] = rank(&all.rows[i]->histogram, i);
	qsort(rankings, all.row_count, sizeof(*rankings), slowest_first);

	folded->shown = (struct snapshot){ 0 };
	folded->other_count = all.row_count - keep;
	for (size_t i = 0; i < all.row_count; i++) {
		const struct row *row = all.rows[rankings[i].index];

		if (i < keep)
			snapshot_add(&folded->shown, &row->key, BY_EVERYTHING, &row->histogram);
		else
			histogram_merge(&folded->others, &row->histogram);
	}
	snapshot_free(&all);
}

void fold_stage(const struct snapshot *snapshot, enum stage stage, uint32_t by, size_t limit,
		struct folded *folded)
{
	struct snapshot merged;

	*folded = (struct folded){ .shown = group_stage(snapshot, stage, by) };
	if (folded->shown.row_count <= limit)
		return;

	merged = group_stage(&folded->shown, stage, by & ~(uint32_t)BY_OP);
	if (merged.row_count < folded->shown.row_count) {
		snapshot_free(&folded->shown);
		folded->shown = merged;
		folded->ops_merged = true;
	} else {
		snapshot_free(&merged);
	}
	if (folded->shown.row_count > limit)
		keep_slowest(folded, limit - 1);
}
