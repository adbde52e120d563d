// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "model/snapshot.h"
#include "support.h"

static void add_sample(struct snapshot *snapshot, const struct row_key *key, uint64_t ns)
{
	struct histogram sample = { .sum_ns = ns, .bytes = 4096, .requeues = ns % 2 };

	sample.buckets[bucket_of_ns(ns)] = 1;
	snapshot_add(snapshot, key, BY_EVERYTHING, &sample);
}

static struct row_key random_key(uint64_t *seed)
{
	struct row_key key = {
		.stage = (enum stage)(random_next(seed) % STAGE_COUNT),
		.queue = (int)(random_next(seed) % 3),
		.op = (int)(random_next(seed) % OP_COUNT),
		.diskseq = 1 + random_next(seed) % 12,
		.size_class = (uint8_t)(random_next(seed) % 2),
		.owner = { (char)('a' + random_next(seed) % 2) },
	};

	snprintf(key.device, sizeof(key.device), "nvme%un1", (unsigned int)key.diskseq);
	return key;
}

static void assert_same_rows(const struct snapshot *a, const struct snapshot *b)
{
	assert_int_equal(a->row_count, b->row_count);
	for (size_t i = 0; i < a->row_count; i++) {
		assert_string_equal(a->rows[i]->key.device, b->rows[i]->key.device);
		assert_int_equal(a->rows[i]->key.op, b->rows[i]->key.op);
		assert_memory_equal(&a->rows[i]->histogram, &b->rows[i]->histogram,
				    sizeof(struct histogram));
	}
}

static void intervals_add_up_to_the_whole_in_any_grouping(void **state)
{
	uint64_t seed = 3;

	(void)state;
	for (int grouping = 0; grouping < 40; grouping++) {
		uint32_t by = (uint32_t)random_next(&seed) & BY_EVERYTHING;
		struct snapshot live = { 0 }, last = { 0 }, total = { 0 }, whole = { 0 }, interval;

		for (int round = 0; round < 10; round++) {
			for (int i = 0; i < 200; i++) {
				struct row_key key = random_key(&seed);

				add_sample(&live, &key, random_next(&seed) % 1000000);
			}
			live.span_ns += 5;
			live.cpu.paths[PATH_POLL].batches[3] += 7;
			live.lost[LOST_NO_SLOT] += 2;
			snapshot_subtract(&interval, &live, &last);
			assert_true(interval.row_count <= 200);
			snapshot_merge(&total, &interval, by);
			snapshot_free(&interval);
			snapshot_free(&last);
			snapshot_merge(&last, &live, BY_EVERYTHING);
		}
		snapshot_merge(&whole, &live, by);
		assert_same_rows(&total, &whole);
		assert_int_equal(total.span_ns, 50);
		assert_int_equal(total.cpu.paths[PATH_POLL].batches[3], 70);
		assert_int_equal(total.lost[LOST_NO_SLOT], 20);
		snapshot_free(&live);
		snapshot_free(&last);
		snapshot_free(&total);
		snapshot_free(&whole);
	}
}

static void a_new_drive_with_an_old_name_inherits_nothing(void **state)
{
	struct row_key key = { .device = "nvme0n1", .diskseq = 1 };
	struct snapshot before = { 0 }, after = { 0 }, interval;

	(void)state;
	add_sample(&before, &key, 100);
	add_sample(&before, &key, 100);
	key.diskseq = 2;
	add_sample(&after, &key, 100);
	snapshot_subtract(&interval, &after, &before);
	assert_same_rows(&interval, &after);
	snapshot_free(&before);
	snapshot_free(&after);
	snapshot_free(&interval);
}

static void a_sample_read_half_written_is_not_dropped(void **state)
{
	const struct row_key key = { .device = "loop0" };
	struct snapshot before = { 0 }, after = { 0 }, interval;

	(void)state;
	add_sample(&before, &key, 100);
	add_sample(&after, &key, 100);
	after.rows[0]->histogram.buckets[50]++;
	snapshot_subtract(&interval, &after, &before);
	assert_int_equal(interval.row_count, 1);
	assert_int_equal(histogram_count(&interval.rows[0]->histogram), 1);
	snapshot_free(&before);
	snapshot_free(&after);
	snapshot_free(&interval);
}

static void a_bucket_that_fell_adds_nothing_to_its_interval(void **state)
{
	const struct histogram earlier = { .buckets = { 5, 100 } };
	struct histogram later = { .buckets = { 8, 7 } };

	(void)state;
	histogram_subtract(&later, &earlier);
	assert_int_equal(histogram_count(&later), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(intervals_add_up_to_the_whole_in_any_grouping),
		cmocka_unit_test(a_new_drive_with_an_old_name_inherits_nothing),
		cmocka_unit_test(a_sample_read_half_written_is_not_dropped),
		cmocka_unit_test(a_bucket_that_fell_adds_nothing_to_its_interval),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
