// SPDX-License-Identifier: MIT
/* bpf/bucket.h is the file that the BPF programs compile, so this tests their bucketing too. */
#include <math.h>
#include <stdlib.h>

#include "model/histogram.h"
#include "support.h"
#include "util/clock.h"

/* Prometheus's definition, which shares nothing with the tables under test. */
static long double true_edge_ns(uint32_t bucket)
{
	return exp2l((long double)bucket / 8 - 24) * NS_PER_S;
}

static uint32_t true_bucket(uint64_t ns)
{
	static long double edges[BUCKET_OVERFLOW];
	uint32_t bucket = 0;

	for (uint32_t i = 0; i < BUCKET_OVERFLOW && !edges[BUCKET_OVERFLOW - 1]; i++)
		edges[i] = true_edge_ns(i);
	while (bucket < BUCKET_OVERFLOW && (long double)ns > edges[bucket])
		bucket++;
	return bucket;
}

static uint64_t random_ns(uint64_t *seed, unsigned int low_bits, unsigned int high_bits)
{
	unsigned int bits = low_bits + (unsigned int)(random_next(seed) % (high_bits - low_bits));

	return 1ULL << bits | (random_next(seed) & ((1ULL << bits) - 1));
}

static void every_edge_is_inclusive_and_exact(void **state)
{
	(void)state;
	for (uint32_t bucket = 0; bucket < BUCKET_OVERFLOW; bucket++) {
		uint64_t edge = bucket_upper_ns(bucket);

		assert_int_equal(edge, (uint64_t)floorl(true_edge_ns(bucket)));
		assert_int_equal(bucket_of_ns(edge - 1), bucket);
		assert_int_equal(bucket_of_ns(edge), bucket);
		assert_int_equal(bucket_of_ns(edge + 1), bucket + 1);
		assert_int_equal(bucket_lower_ns(bucket + 1), edge + 1);
	}
}

static void nothing_wraps_at_32_bits_or_in_minutes(void **state)
{
	(void)state;
	for (unsigned int bit = 0; bit < 64; bit++)
		for (uint64_t ns = (1ULL << bit) - 1; ns <= (1ULL << bit) + 1; ns++)
			assert_int_equal(bucket_of_ns(ns), true_bucket(ns));
	assert_int_equal(bucket_of_ns(NS_PER_S), 192);
	assert_int_equal(bucket_of_ns(1ULL << 31), 201);
	assert_int_equal(bucket_of_ns(1ULL << 32), 209);
	assert_int_equal(bucket_of_ns(60 * NS_PER_S), 240);
	assert_int_equal(bucket_of_ns(600 * NS_PER_S), BUCKET_OVERFLOW);
	assert_int_equal(bucket_of_ns(UINT64_MAX), BUCKET_OVERFLOW);
}

static void any_value_lands_in_its_true_bucket(void **state)
{
	uint64_t seed = 1;

	(void)state;
	for (uint64_t ns = 0; ns < 100000; ns++)
		assert_int_equal(bucket_of_ns(ns), true_bucket(ns));
	for (int i = 0; i < 500000; i++) {
		uint64_t ns = random_ns(&seed, 5, 38);

		assert_int_equal(bucket_of_ns(ns), true_bucket(ns));
	}
}

static void assert_close(uint64_t estimate, uint64_t sample)
{
	if (fabs((double)estimate - (double)sample) > 0.045 * (double)sample)
		fail_msg("%lu is over 4.5%% from %lu", estimate, sample);
}

static void a_quantile_is_close_to_both_ends_of_its_bucket(void **state)
{
	(void)state;
	for (uint32_t bucket = 1; bucket < BUCKET_OVERFLOW; bucket++) {
		struct histogram one = { 0 };

		one.buckets[bucket] = 1;
		assert_close(histogram_quantile_ns(&one, 1, 2), bucket_lower_ns(bucket));
		assert_close(histogram_quantile_ns(&one, 1, 2), bucket_upper_ns(bucket));
	}
}

static int compare_ns(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void quantiles_are_close_to_the_sorted_samples(void **state)
{
	static const uint32_t thousandths[] = { 1, 500, 990, 999, 1000 };
	uint64_t seed = 2, samples[3000];

	(void)state;
	for (int round = 0; round < 300; round++) {
		size_t count = 1 + random_next(&seed) % 3000;
		struct histogram histogram = { 0 };

		for (size_t i = 0; i < count; i++) {
			samples[i] = random_ns(&seed, 6, 7 + (unsigned int)round % 29);
			histogram.buckets[bucket_of_ns(samples[i])]++;
		}
		qsort(samples, count, sizeof(*samples), compare_ns);
		for (size_t i = 0; i < 5; i++)
			assert_close(histogram_quantile_ns(&histogram, thousandths[i], 1000),
				     samples[(count * thousandths[i] + 999) / 1000 - 1]);
	}
}

static void ranks_are_exact_at_the_boundary_and_for_huge_counts(void **state)
{
	struct histogram histogram = { .buckets = { [10] = 999, [BUCKET_OVERFLOW] = 1 } };

	(void)state;
	assert_int_equal(histogram_rank_bucket(&histogram, 999, 1000), 10);
	assert_int_equal(histogram_quantile_ns(&histogram, 1, 1), 64 * NS_PER_S + 1);
	histogram.buckets[10] = 999ULL << 53;
	histogram.buckets[BUCKET_OVERFLOW] = 1ULL << 53;
	assert_int_equal(histogram_rank_bucket(&histogram, 999, 1000), 10);
	histogram.buckets[BUCKET_OVERFLOW]++;
	assert_int_equal(histogram_rank_bucket(&histogram, 999, 1000), BUCKET_OVERFLOW);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_edge_is_inclusive_and_exact),
		cmocka_unit_test(nothing_wraps_at_32_bits_or_in_minutes),
		cmocka_unit_test(any_value_lands_in_its_true_bucket),
		cmocka_unit_test(a_quantile_is_close_to_both_ends_of_its_bucket),
		cmocka_unit_test(quantiles_are_close_to_the_sorted_samples),
		cmocka_unit_test(ranks_are_exact_at_the_boundary_and_for_huge_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
