// SPDX-License-Identifier: MIT
#include "report/timeline.h"

#include "report/svg.h"
#include "support.h"
#include "util/clock.h"

#define START_NS (1700000000 * NS_PER_S)

static struct timeline timeline;

static int teardown(void **state)
{
	(void)state;
	timeline_free(&timeline);
	timeline = (struct timeline){ 0 };
	return 0;
}

/* Second number `second` has that many reads and one more, on two queues of one drive. */
static void add_second(uint64_t second, uint64_t oldest_ns)
{
	struct snapshot interval = { .unix_ns = START_NS + (second + 1) * NS_PER_S,
				     .span_ns = NS_PER_S };
	struct row_key key = { STAGE_DEVICE, 0, OP_READ, 7, .device = "sda" };

	snapshot_add(&interval, &key, BY_EVERYTHING, &(struct histogram){ .buckets[90] = second });
	key.queue = 1;
	snapshot_add(&interval, &key, BY_EVERYTHING, &(struct histogram){ .buckets[99] = 1 });
	snapshot_add_inflight(&interval, (struct inflight){ 7, 0, 1, oldest_ns, false });
	timeline_add(&timeline, &interval);
	snapshot_free(&interval);
}

static void any_length_fits_the_columns_and_each_keeps_its_own_counts(void **state)
{
	const uint64_t seconds = 8 * TIMELINE_COLUMNS + 3, hung_second = 101;
	uint64_t next = 0;

	(void)state;
	for (uint64_t second = 0; second < seconds; second++)
		add_second(second, second == hung_second ? NS_PER_S : 5);
	assert_in_range(timeline.count, TIMELINE_COLUMNS / 2, TIMELINE_COLUMNS);
	assert_int_equal(timeline.intervals_per_column, 16);
	assert_int_equal(timeline.jumps, 0);
	for (size_t i = 0; i < timeline.count; i++) {
		const struct column *column = &timeline.columns[i];
		uint64_t first = next, count = 0;

		assert_int_equal(column->offset_ns, first * NS_PER_S);
		assert_int_equal(column->begin_unix_ns, START_NS + first * NS_PER_S);
		for (; next < first + column->span_ns / NS_PER_S; next++)
			count += next + 1;
		assert_int_equal(histogram_count(column_of_node(column, STAGE_DEVICE, OP_READ)),
				 count);
		assert_int_equal(histogram_count(column_of_disk(column, 7)), count);
		assert_null(column_of_node(column, STAGE_DEVICE, OP_WRITE));
		assert_int_equal(column_stuck_ns(column, 7),
				 first <= hung_second && hung_second < next ? NS_PER_S : 0);
	}
	assert_int_equal(next, seconds);
}

static void a_jump_of_the_clock_is_counted_and_leaves_no_hole(void **state)
{
	(void)state;
	add_second(100, 0);
	add_second(5000, 0);
	add_second(5001, 0);
	add_second(3, 0);
	assert_int_equal(timeline.jumps, 2);
	assert_int_equal(timeline.columns[3].offset_ns, 3 * NS_PER_S);
}

static void axes_have_round_values_without_needless_zeros(void **state)
{
	double ticks[8];

	(void)state;
	assert_int_equal(range_ticks((struct range){ 80e3, 4e6 }, ticks, 8), 4);
	assert_string_equal(round_figure(format_ns(ticks[0])).text, "100us");
	assert_string_equal(round_figure(format_ns(ticks[3])).text, "3ms");
	assert_in_range(range_ticks((struct range){ 60, 64e9 }, ticks, 5), 3, 5);
	assert_string_equal(round_figure(format_number(1500)).text, "1.5k");
	assert_string_equal(round_figure(format_number(0)).text, "0");
	assert_string_equal(round_figure(format_number(20)).text, "20");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(any_length_fits_the_columns_and_each_keeps_its_own_counts,
					  teardown),
		cmocka_unit_test_teardown(a_jump_of_the_clock_is_counted_and_leaves_no_hole,
					  teardown),
		cmocka_unit_test(axes_have_round_values_without_needless_zeros),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
