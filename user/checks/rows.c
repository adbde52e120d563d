// SPDX-License-Identifier: MIT
#include "checks/rows.h"

#include <math.h>
#include <string.h>

#define DEVIATIONS 3
#define RANK_PARTS 100000

struct rows rows_take(struct rows *rest,
		      bool (*alike)(const struct row_key *a, const struct row_key *b))
{
	struct rows taken = { rest->items, 0 };

	for (; rest->count && alike(&taken.items[0]->key, &rest->items[0]->key); rest->count--) {
		rest->items++;
		taken.count++;
	}
	return taken;
}

static bool same_stage(const struct row_key *a, const struct row_key *b)
{
	return a->stage == b->stage;
}

bool same_disk(const struct row_key *a, const struct row_key *b)
{
	return a->diskseq == b->diskseq;
}

bool same_queue(const struct row_key *a, const struct row_key *b)
{
	return a->queue == b->queue;
}

struct rows rows_of_stage(const struct snapshot *snapshot, enum stage stage)
{
	struct rows rest = { snapshot->rows, snapshot->row_count };

	while (rest.count) {
		struct rows run = rows_take(&rest, same_stage);

		if (run.count && run.items[0]->key.stage == stage)
			return run;
	}
	return rest;
}

struct rows rows_of_disk(const struct snapshot *snapshot, enum stage stage, uint64_t diskseq)
{
	struct rows rest = rows_of_stage(snapshot, stage);

	while (rest.count && rest.items[0]->key.diskseq != diskseq)
		rows_take(&rest, same_disk);
	return rows_take(&rest, same_disk);
}

bool owner_is_named(const char *owner)
{
	return owner[0] && strcmp(owner, "none") != 0;
}

bool row_has_op(const struct row *row, uint32_t ops)
{
	return row->key.op == ANY_OP ? ops == ALL_OPS : (ops & BIT(row->key.op)) != 0;
}

struct histogram rows_sum(struct rows rows, uint32_t ops)
{
	struct histogram sum = { 0 };

	for (size_t i = 0; i < rows.count; i++)
		if (row_has_op(rows.items[i], ops))
			histogram_merge(&sum, &rows.items[i]->histogram);
	return sum;
}

uint64_t rows_count(struct rows rows, uint32_t ops)
{
	struct histogram sum = rows_sum(rows, ops);

	return histogram_count(&sum);
}

double percentile_ns(const struct histogram *histogram, uint32_t percent)
{
	return histogram_count(histogram) ? (double)histogram_quantile_ns(histogram, percent, 100)
					  : 0;
}

static double shifted_percentile_ns(const struct histogram *histogram, uint32_t percent,
				    double deviations)
{
	const double count = (double)histogram_count(histogram), share = percent / 100.0;
	const double rank = share + deviations * sqrt(ratio(share * (1 - share), count));

	if (count <= 0)
		return 0;
	return (double)histogram_quantile_ns(
		histogram, (uint32_t)fmin(fmax(rank * RANK_PARTS, 1), RANK_PARTS), RANK_PARTS);
}

double percentile_at_least_ns(const struct histogram *histogram, uint32_t percent)
{
	return shifted_percentile_ns(histogram, percent, -DEVIATIONS);
}

double percentile_at_most_ns(const struct histogram *histogram, uint32_t percent)
{
	return shifted_percentile_ns(histogram, percent, DEVIATIONS);
}

double mean_ns(const struct histogram *histogram)
{
	return ratio((double)histogram->sum_ns, (double)histogram_count(histogram));
}

double mean_at_least_ns(const struct histogram *histogram, double errors)
{
	const double mean = mean_ns(histogram);
	double squares = 0;

	if (percentile_ns(histogram, 100) >= STUCK_NS)
		return mean;
	for (uint32_t i = 0; i < BUCKET_COUNT; i++)
		if (histogram->buckets[i])
			squares += (double)histogram->buckets[i] *
				   pow((double)bucket_middle_ns(i) - mean, 2);
	return fmax(0, mean - errors * ratio(sqrt(squares), (double)histogram_count(histogram)));
}

double mean_bytes(const struct histogram *histogram)
{
	return ratio((double)histogram->bytes, (double)histogram_count(histogram));
}

double ratio(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}

double time_weighted_median_ns(const struct histogram *histogram)
{
	double total_ns = 0, below_ns = 0;

	for (uint32_t i = 0; i < BUCKET_COUNT; i++)
		total_ns += (double)histogram->buckets[i] * (double)bucket_middle_ns(i);
	for (uint32_t i = 0; i < BUCKET_COUNT && total_ns > 0; i++) {
		below_ns += (double)histogram->buckets[i] * (double)bucket_middle_ns(i);
		if (2 * below_ns >= total_ns)
			return (double)bucket_middle_ns(i);
	}
	return 0;
}
