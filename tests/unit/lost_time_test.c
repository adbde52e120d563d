// SPDX-License-Identifier: MIT
/* Sums over many victims and many files. */
#include <stdio.h>

#include "model/operation_log.h"
#include "model/snapshot.h"
#include "support.h"
#include "util/array_size.h"

static void a_flood_is_not_its_own_victim_and_running_ranks_last(void **state)
{
	struct lost_time rows[] = {
		{ { CAUSE_UNEXPLAINED, .name = WAIT_RUNNING, .is_self_inflicted = true },
		  { .process = "cp" },
		  .ns = 900 },
		{ { CAUSE_DRIVE, .culprit = "nvme0n1" }, { .process = "flood" }, .ns = 80 },
		{ { CAUSE_DRIVE, "nvme0n1", .neighbour = "flood" }, { .process = "db" }, .ns = 10 },
	};
	const struct operation_totals totals = { .lost_times = rows,
						 .lost_time_count = ARRAY_SIZE(rows) };
	size_t count;
	g_autofree struct ranked_cause *causes = operation_totals_rank(&totals, &count);

	(void)state;
	assert_int_equal(count, 2);
	assert_int_equal(causes[0].ns, 90);
	assert_string_equal(causes[0].largest->victim.process, "db");
}

static void a_sum_over_many_files_keeps_the_busiest_and_its_totals(void **state)
{
	struct row_key key = { STAGE_FILE, ANY_QUEUE, .device = "md0", .process = "cp" };
	struct snapshot sum = { 0 };
	uint64_t bytes = 0;

	(void)state;
	for (unsigned int i = 1; i <= 10000; i++) {
		snprintf(key.file, sizeof(key.file), "/%u", i);
		snapshot_add(&sum, &key, BY_EVERYTHING,
			     &(struct histogram){ .sum_ns = i, .bytes = 1 });
		if (i % 500 == 0)
			snapshot_limit_files(&sum);
	}
	for (size_t i = 0; i < sum.row_count; i++)
		bytes += sum.rows[i]->histogram.bytes;
	assert_int_equal(bytes, 10000);
	assert_in_range(sum.row_count, 2048, 4096);
	assert_string_equal(row_key_label(&sum.rows[0]->key, BY_FILE), "other");
	assert_string_equal(sum.rows[0]->key.process, "cp");
	assert_string_equal(sum.rows[sum.row_count - 1]->key.file, "/10000");
	snapshot_free(&sum);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_flood_is_not_its_own_victim_and_running_ranks_last),
		cmocka_unit_test(a_sum_over_many_files_keeps_the_busiest_and_its_totals),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
