// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>

#include "record/write.h"
#include "support.h"
#include "trace/fold_rows.h"
#include "trace/print.h"
#include "util/clock.h"

#define SLOW_DRIVE 17

static void add_samples(struct snapshot *snapshot, const struct row_key *key, uint64_t count,
			uint64_t ns)
{
	struct histogram samples = { .sum_ns = count * ns, .bytes = count * 4096 };

	samples.buckets[bucket_of_ns(ns)] = count;
	snapshot_add(snapshot, key, BY_EVERYTHING, &samples);
}

/* One second of 24 drives x 128 queues at 2M IOPS under two arrays. */
static int full_node(void **state)
{
	struct snapshot *snapshot = calloc(1, sizeof(*snapshot));
	struct row_key key = { .stage = STAGE_DEVICE };

	if (!snapshot)
		return -1;
	snapshot->span_ns = NS_PER_S;
	for (unsigned int drive = 0; drive < 24; drive++) {
		snprintf(key.device, sizeof(key.device), "nvme%un1", drive);
		key.diskseq = drive + 1;
		for (key.queue = 0; key.queue < 128; key.queue++)
			for (key.op = OP_READ; key.op <= OP_FLUSH; key.op++)
				add_samples(snapshot, &key, 217,
					    drive == SLOW_DRIVE ? 9000000 : 85000);
	}
	key = (struct row_key){ .stage = STAGE_ARRAY, .queue = ANY_QUEUE, .device = "md0" };
	for (; key.device[2] <= '1'; key.device[2]++)
		for (key.op = OP_READ; key.op <= OP_WRITE; key.op++)
			add_samples(snapshot, &key, 400000, 110000);
	*state = snapshot;
	return 0;
}

static int free_node(void **state)
{
	snapshot_free(*state);
	free(*state);
	return 0;
}

static char *render(const struct snapshot *snapshot, struct trace_text style)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	trace_text_print(stream, &style, "interval", &(struct window){ .snapshot = *snapshot });
	assert_int_equal(fclose(stream), 0);
	return text;
}

static void assert_fits(const char *text, size_t lines, size_t columns)
{
	size_t count = 0;

	for (const char *line = text; *line; line += strcspn(line, "\n") + 1, count++)
		if (strcspn(line, "\n") > columns)
			fail_msg("wider than %zu:\n%s", columns, line);
	if (count >= lines)
		fail_msg("not under %zu lines:\n%s", lines, text);
}

static void a_full_node_fits_any_screen_and_shows_its_slow_drive(void **state)
{
	for (size_t lines = 24; lines <= 90; lines += 6) {
		char *drives = render(*state, (struct trace_text){ .by = BY_DEVICE | BY_OP,
								   .screen_lines = lines,
								   .screen_columns = 80 });
		char *queues =
			render(*state, (struct trace_text){ .by = BY_DEVICE | BY_QUEUE | BY_OP,
							    .screen_lines = lines,
							    .screen_columns = 100 });

		assert_fits(drives, lines, 80);
		assert_fits(queues, lines, 100);
		assert_contains(drives, "nvme17n1");
		assert_contains(strstr(queues, "by hardware queue"), "nvme17n1");
		free(drives);
		free(queues);
	}
}

static void folding_keeps_the_totals(void **state)
{
	static const size_t limits[] = { 2, 23, 24, 3072, 9215, 9216 };

	for (size_t i = 0; i < sizeof(limits) / sizeof(*limits); i++) {
		struct folded folded;

		fold_stage(*state, STAGE_DEVICE, BY_EVERYTHING, limits[i], &folded);
		assert_true(folded.shown.row_count + (folded.other_count > 0) <= limits[i]);
		assert_int_equal(folded.ops_merged, limits[i] < 9216);
		for (size_t row = 0; row < folded.shown.row_count; row++)
			histogram_merge(&folded.others, &folded.shown.rows[row]->histogram);
		assert_int_equal(histogram_count(&folded.others), 9216 * 217);
		snapshot_free(&folded.shown);
	}
}

static void a_row_shows_rates_depth_quantiles_and_troubles(void **state)
{
	struct snapshot snapshot = { .span_ns = 2 * NS_PER_S, .lost = { [LOST_NO_START] = 3 } };
	struct row_key key = { STAGE_DEVICE, 0, OP_READ, 7, "nvme4n1", .path = "nvme4c4n1" };
	char *text;

	(void)state;
	add_samples(&snapshot, &key, 1999, NS_PER_MS);
	add_samples(&snapshot, &key, 1, 100 * NS_PER_S);
	snapshot.rows[0]->histogram.errors = 1;
	key.diskseq = 9;
	add_samples(&snapshot, &key, 1, 100 * NS_PER_S);
	text = render(&snapshot, (struct trace_text){ .by = BY_DEVICE | BY_OP, .with_bars = true });
	assert_contains(
		text,
		"nvme4n1/nvme4c4n1#7 read  2000 1.00k 3.91M  51.0 51.0ms 1.02ms 1.02ms 1.02ms  >64s\n");
	assert_contains(
		text,
		"nvme4n1/nvme4c4n1#9 read     1  0.50 2.00K  50.0   100s   >64s   >64s   >64s  >64s\n");
	assert_contains(text,
			"  1.95ms   1999   99.95%  |########################################\n");
	assert_contains(text, "    >64s      1  100.00%  |.\n");
	assert_contains(text, "nvme4n1/nvme4c4n1#7: errors 1\n");
	assert_contains(text, "not measured: 3 no_start");
	free(text);
	snapshot_free(&snapshot);
}

/* Scripts depend on these fields: a new one may be added to the text, and none may change. */
static void the_json_line_is_the_documented_one(void **state)
{
	struct snapshot snapshot = { .span_ns = 1500 * NS_PER_MS, .unix_ns = NS_PER_S };
	struct row_key key = { STAGE_DEVICE, 3, OP_WRITE, 7, "nvme4n1", .path = "nvme4c4n1" };
	const struct histogram only_requeued = { .requeues = 2 };
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	(void)state;
	add_samples(&snapshot, &key, 5000000000, NS_PER_S);
	add_samples(&snapshot, &key, 1, 100 * NS_PER_S);
	key.op = OP_FLUSH;
	snapshot_add(&snapshot, &key, BY_EVERYTHING, &only_requeued);
	trace_json_print(stream, &(struct window){ .snapshot = snapshot }, false);
	assert_int_equal(fclose(stream), 0);
	assert_contains(
		text,
		"{\"schema\":1,\"time\":\"1970-01-01T00:00:01.000Z\",\"interval_s\":1.500000000,");
	assert_contains(
		text,
		"\"lost\":{\"no_start\":0,\"no_slot\":0,\"unregistered\":0,\"recursion\":0,"
		"\"negative_span\":0,\"not_issued\":0,\"no_completion\":0,\"no_queue_stamp\":0,"
		"\"no_submit\":0,\"no_reap\":0");
	assert_contains(
		text,
		"{\"stage\":\"device\",\"device\":\"nvme4n1\",\"path\":\"nvme4c4n1\",\"diskseq\":7,"
		"\"queue\":3,\"op\":\"write\",\"count\":5000000001,\"bytes\":20480000004096,"
		"\"errors\":0,\"requeues\":0,\"failovers\":0,\"sum_ns\":5000000100000000000,"
		"\"p50_ns\":957603281,\"p99_ns\":957603281,\"p999_ns\":957603281,"
		"\"buckets\":[[1000000000,5000000000],[9007199254740991,1]]}");
	assert_contains(text, "\"requeues\":2,\"failovers\":0,\"sum_ns\":0,\"p50_ns\":null");
	free(text);
	snapshot_free(&snapshot);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_full_node_fits_any_screen_and_shows_its_slow_drive),
		cmocka_unit_test(folding_keeps_the_totals),
		cmocka_unit_test(a_row_shows_rates_depth_quantiles_and_troubles),
		cmocka_unit_test(the_json_line_is_the_documented_one),
	};

	return cmocka_run_group_tests(tests, full_node, free_node);
}
