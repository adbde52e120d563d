// SPDX-License-Identifier: MIT
/* Our own histograms of one measurement, by stage and op. */

#include "bench/fio_runner.h"
#include "bench/schema.h"
#include "model/names.h"

static void add_row(struct result *result, const struct row *row)
{
	const struct histogram *histogram = &row->histogram;
	struct stage_row *added = json_schema_append(&stage_schema, &result->stages);

	RESULT_TEXT(added->stage, stage_table[row->key.stage].name);
	RESULT_TEXT(added->op, op_name(row->key.op));
	added->count = histogram_count(histogram);
	added->bytes = histogram->bytes;
	added->mean_ns = (double)histogram->sum_ns / (double)added->count;
	added->p50_ns = (double)histogram_quantile_ns(histogram, 500, 1000);
	added->p99_ns = (double)histogram_quantile_ns(histogram, 990, 1000);
	added->p999_ns = (double)histogram_quantile_ns(histogram, 999, 1000);
	for (uint32_t i = 0; i < BUCKET_COUNT; i++) {
		struct stage_bucket *bucket;

		if (!histogram->buckets[i])
			continue;
		bucket = json_schema_append(&bucket_schema, &added->buckets);
		*bucket = (struct stage_bucket){ bucket_upper_ns(i), histogram->buckets[i] };
	}
}

static bool is_of_target(const struct row_key *key, const struct fio_runner *runner,
			 const struct bench_target *target)
{
	return strings_contain(&target->drives, key->device) ||
	       bench_target_has_array(target, runner->host, host_find(runner->host, key->device));
}

void result_add_stages(struct result *result, const struct snapshot *before,
		       const struct snapshot *after, const struct fio_runner *runner,
		       const struct bench_target *target)
{
	struct snapshot span = { 0 }, merged = { 0 };

	snapshot_subtract(&span, after, before);
	for (size_t i = 0; i < span.row_count; i++) {
		const struct row *row = span.rows[i];

		if (row->key.stage < STAGE_COUNT && histogram_count(&row->histogram) &&
		    is_of_target(&row->key, runner, target))
			snapshot_add(&merged, &row->key, BY_OP, &row->histogram);
	}
	for (size_t i = 0; i < merged.row_count; i++)
		add_row(result, merged.rows[i]);
	for (size_t i = 0; i < LOST_COUNT; i++)
		result->untraced_ios += span.lost[i];
	snapshot_free(&span);
	snapshot_free(&merged);
}
