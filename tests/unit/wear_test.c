// SPDX-License-Identifier: MIT
/* What a benchmark makes of a drive's thermal counters. The lab's drives have none. */
#include "bench/schema.h"
#include "bench/watch.h"
#include "support.h"
#include "sys/wear.h"

/* In the SMART log, by the NVMe base specification. */
enum {
	WARNING_MINUTES = 192,
	CRITICAL_MINUTES = 196,
	THROTTLE_1_COUNT = 216,
	UNRELATED = 128, /* power-on hours */
};

static void judge(size_t risen_byte, bool counts_throttling, bool is_hot, bool is_unchecked)
{
	char name[] = "nvme0n1", *names[] = { name };
	const struct bench_target bench_target = { .drives = { names, 1 } };
	const struct node node = { 0 };
	struct watched_drive drive = { .has_wear = { true, true } };
	struct sample sample = { 0 };
	const struct watch watch = {
		.node = &node, .target = &bench_target, .samples = { &sample, 1 }, .drives = &drive
	};
	uint8_t log[SMART_LOG_BYTES] = { 0 };
	struct benchmarks all = { 0 };
	struct result *result = json_schema_append(&result_schema, &all.results);
	bool was_skipped = false;

	log[risen_byte] = 1;
	drive.wear[1] = wear_of(log);
	drive.wear[1].counts_throttling = counts_throttling;
	result->io[IO_TOTAL].ios = 100;
	result->runtime_s = 1;
	result->is_valid = true;
	watch_judge(&watch, &(struct checking){ .result = result });
	for (size_t i = 0; i < result->unchecked.count; i++)
		was_skipped |= g_str_has_prefix(result->unchecked.items[i], "thermal-throttling");
	assert_int_equal(!!findings_find(&result->findings, "thermal-throttling"), is_hot);
	assert_int_equal(result->is_valid, !is_hot);
	assert_int_equal(was_skipped, is_unchecked);
	benchmarks_free(&all);
}

static void minutes_over_either_temperature_and_throttling_count_as_hot(void **state)
{
	(void)state;
	judge(WARNING_MINUTES, false, true, false);
	judge(CRITICAL_MINUTES, false, true, false);
	judge(THROTTLE_1_COUNT, true, true, false);
}

static void counters_that_a_drive_does_not_keep_are_not_checked(void **state)
{
	(void)state;
	judge(UNRELATED, false, false, true);
	judge(UNRELATED, true, false, false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(minutes_over_either_temperature_and_throttling_count_as_hot),
		cmocka_unit_test(counters_that_a_drive_does_not_keep_are_not_checked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
