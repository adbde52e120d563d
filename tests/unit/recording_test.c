// SPDX-License-Identifier: MIT
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "record/recording.h"
#include "record/write.h"
#include "support.h"

#define TOPOLOGY_OF(hostname, device)                                                             \
	"\"topology\":{\"hostname\":\"" hostname "\",\"kernel\":\"6.1\",\"stages\":[\"device\"]," \
	"\"drives\":[{\"device\":\"" device                                                       \
	"\",\"diskseq\":1,\"state\":\"traced\"}],\"arrays\":[]},"
#define TOPOLOGY TOPOLOGY_OF("a", "sda")
#define START "{\"schema\":1,\"time\":\"2025-01-31T23:59:59.250Z\",\"interval_s\":0.25,"
#define LINE(fields, rows) START fields "\"lost\":{},\"rows\":[" rows "]}\n"
#define ROW_OF(stage, fields) \
	"{\"stage\":\"" stage "\",\"device\":\"sda\",\"diskseq\":1,\"op\":\"read\"," fields "}"
#define COUNTS "\"count\":2,\"bytes\":8,\"sum_ns\":1900000000,\"buckets\":[[1000000000,2]]"
#define ROW ROW_OF("device", COUNTS)
#define FIRST LINE(TOPOLOGY, ROW)
#define LATER LINE("", ROW)
#define NEXT LINE("\"time\":\"2025-01-31T23:59:59.500Z\",", ROW)

static char path[PATH_MAX];
static struct recording recording;
static struct window total;
static struct error error;

static int setup(void **root)
{
	int result = tree_setup(root);

	snprintf(path, sizeof(path), "%s/r", (char *)*root);
	return result;
}

static int teardown(void **root)
{
	recording_close(&recording);
	window_free(&total);
	return tree_teardown(root);
}

static int read_file(const char *name)
{
	int result;

	recording_close(&recording);
	window_free(&total);
	result = recording_open(&recording, name, &error);
	return result ? result : source_sum(&recording.source, NULL, &total, &error);
}

static int read_again(void)
{
	return read_file(path);
}

static int read_bytes(const char *bytes, size_t size)
{
	FILE *file = fopen(path, "w");

	assert_int_equal(fwrite(bytes, 1, size, file), size);
	assert_int_equal(fclose(file), 0);
	return read_again();
}

static int read_text(const char *text)
{
	return read_bytes(text, strlen(text));
}

static void assert_intervals(size_t count)
{
	assert_int_equal(total.interval_count, count);
	assert_int_equal(total.snapshot.span_ns, count * 250 * NS_PER_MS);
	assert_int_equal(total.snapshot.row_count, 1);
	assert_int_equal(histogram_count(&total.snapshot.rows[0]->histogram), 2 * count);
}

static void a_cut_at_any_byte_keeps_the_lines_before_it_and_says_so(void **state)
{
	static const char text[] = FIRST LATER;
	const size_t first = strlen(FIRST);
	char mended[sizeof(text) + 4096];

	(void)state;
	for (size_t size = 1; size < first - 1; size++) {
		assert_int_equal(read_bytes(text, size), -ENODATA);
		assert_contains(error.text, "is cut off before the end of its first interval");
	}
	for (size_t size = first + 1; size < strlen(text) - 1; size++) {
		/* As it was cut, with an editor's newline, and with the zeros of a power failure.
		 */
		const size_t sizes[] = { size, size + 1, sizeof(mended) };

		for (size_t way = 0; way < 3; way++) {
			memset(mended, 0, sizeof(mended));
			memcpy(mended, text, size);
			mended[size] = way == 1 ? '\n' : '\0';
			if (read_bytes(mended, sizes[way]))
				fail_msg("%s: %s", mended, error.text);
			assert_intervals(1);
			assert_int_equal(recording.source.notes.count, 1);
			assert_contains(recording.source.notes.items[0],
					"cut off in line 2; read the 1 interval");
		}
	}
	assert_int_equal(read_bytes(text, strlen(text) - 1), 0);
	assert_intervals(2);
	assert_int_equal(recording.source.notes.count, 0);
}

/* The first `size` bytes of `before`, then zeros, then `after`. */
static int read_with_hole(const char *before, size_t size, off_t zeros, const char *after)
{
	FILE *file = fopen(path, "w");

	fwrite(before, 1, size, file);
	assert_int_equal(fseeko(file, zeros, SEEK_CUR), 0);
	fputs(after, file);
	assert_int_equal(fclose(file), 0);
	return read_again();
}

static void parts_are_joined_wherever_the_copy_ended_or_the_truncation_fell(void **state)
{
	static const char part[] = FIRST LATER;

	(void)state;
	for (size_t size = strlen(FIRST) + 1; size < strlen(part) - 1; size++) {
		for (off_t zeros = 0; zeros <= 100; zeros += 100) {
			if (read_with_hole(part, size, zeros, NEXT NEXT))
				fail_msg("%zu: %s", size, error.text);
			assert_intervals(3);
			assert_int_equal(recording.source.notes.count, 1);
			assert_contains(recording.source.notes.items[0],
					"skipped 1 stretch of zeros");
		}
		assert_int_equal(
			read_with_hole(part, strlen(FIRST), 100, &(FIRST LATER NEXT)[size]), 0);
		assert_intervals(2);
	}
}

static void a_join_is_found_across_the_end_of_the_buffer(void **state)
{
	static char part[65536 + 20];

	(void)state;
	memset(part, ' ', sizeof(part));
	memcpy(part, FIRST START, sizeof(FIRST START) - 1);
	for (size_t size = sizeof(part) - 70; size < sizeof(part); size++) {
		assert_int_equal(read_with_hole(part, size, 0, NEXT), 0);
		assert_intervals(2);
	}
}

static void a_hole_of_any_size_is_passed_over_and_the_disks_are_inferred(void **state)
{
	(void)state;
	assert_int_equal(read_with_hole("", 0, (RECORDING_MAX_LINE_MIB + 1) << 20, LATER NEXT), 0);
	assert_intervals(2);
	assert_int_equal(total.node.device_count, 1);
	assert_string_equal(total.node.devices[0].disk->name, "sda");
	assert_string_equal(total.node.hostname, "unknown");
	assert_contains(recording.source.notes.items[1], "which has the topology, is missing");

	assert_int_equal(read_text(LATER FIRST), 0);
	assert_intervals(2);
	assert_string_equal(total.node.hostname, "a");
}

static void what_two_traces_in_one_file_both_saw_is_counted_once(void **state)
{
	(void)state;
	assert_int_equal(read_with_hole(FIRST, strlen(FIRST), 100, LATER NEXT), 0);
	assert_intervals(2);
	assert_contains(recording.source.notes.items[1],
			"a second trace in this file covers their time: 1");
}

static void zeros_that_are_no_hole_are_refused(void **state)
{
	(void)state;
	assert_int_equal(read_bytes("{\0\"\0s\0", 6), -EINVAL);
	assert_error(error, "not-utf8", "UTF-16");
	assert_int_equal(read_with_hole("", 0, 1024, "superblock"), -EINVAL);
	assert_error(error, "not-utf8", "UTF-16");
	assert_int_equal(read_file("/dev/zero"), -EINVAL);
}

static void gzip_is_read_whole_or_up_to_a_cut(void **state)
{
	gzFile file = gzopen(path, "w");
	off_t middle = 0;

	(void)state;
	gzputs(file, FIRST);
	for (int i = 1; i < 2000; i++) {
		gzputs(file, LATER);
		if (i == 999 && gzflush(file, Z_FULL_FLUSH) == Z_OK)
			middle = gzoffset(file);
	}
	assert_int_equal(gzclose(file), Z_OK);
	assert_int_equal(read_again(), 0);
	assert_intervals(2000);
	assert_int_equal(recording.source.notes.count, 0);

	assert_int_equal(truncate(path, middle), 0);
	assert_int_equal(read_again(), 0);
	assert_intervals(1000);
	assert_contains(recording.source.notes.items[0], "cut off in line 1001");
}

static void what_travel_adds_changes_nothing(void **state)
{
	(void)state;
	assert_int_equal(
		read_text(
			"\xef\xbb\xbfnvmescope: tracing {sda}\r\n" FIRST "\r\n\n"
			"nvmescope: a gap\n"
			"{\n  \"rows\": [\n" ROW_OF(
				"device",
				"\"count\":2.0,\"bytes\":1e+17,\"sum_ns\":1,"
				"\"buckets\":[[1e9,2]],\"new\":1") "],\r\n  \"lost\": {},\n"
								   "\"time\":\"2025-02-01 00:59:59.5+01:00\",\"interval_s\":0.25,\"schema\":1\n}"),
		0);
	assert_intervals(2);
	assert_int_equal(recording.source.notes.count, 0);
	assert_int_equal(total.snapshot.rows[0]->histogram.bytes, 100000000000000008);
	assert_int_equal(total.begin_unix_ns, 1738367999 * NS_PER_S);
	assert_int_equal(total.snapshot.unix_ns, 1738367999 * NS_PER_S + 500 * NS_PER_MS);
	assert_false(total.node.knows_health);
}

static void what_a_later_release_adds_is_counted(void **state)
{
	(void)state;
	assert_int_equal(read_text(FIRST START "\"lost\":{\"no_slot\":3,\"novel\":7},\"rows\":[" ROW
					       "," ROW_OF("novel", "\"x\":1") "]}"),
			 0);
	assert_intervals(2);
	assert_int_equal(total.snapshot.lost[LOST_NO_SLOT], 3);
	assert_int_equal(recording.source.notes.count, 2);
	assert_contains(recording.source.notes.items[0], "stage, op or kind: 1");
	assert_contains(recording.source.notes.items[1], "does not know: 7");
}

static void a_disk_that_leaves_keeps_its_name_and_text_is_made_safe(void **state)
{
	(void)state;
	assert_int_equal(
		read_text(LINE(TOPOLOGY_OF("\\u001b[2J\\u009b", "sda"), ROW) LINE(
			"\"topology\":{\"hostname\":\"\\u001b[2J\\u009b\",\"kernel\":\"6.1\","
			"\"stages\":[\"device\"],\"drives\":[],\"arrays\":[]},",
			"")),
		0);
	assert_string_equal(total.node.hostname, "\\x1b[2J\\xc2\\x9b");
	assert_int_equal(node_find(&total.node, 1)->trace_state, TRACE_STATE_GONE);
	assert_string_equal(node_find(&total.node, 1)->disk->device, "sda");
}

static void text_beyond_ascii_is_read_and_the_rest_stays_strict(void **state)
{
	(void)state;
	assert_int_equal(read_text(LINE("\"größe\":\"é\"," TOPOLOGY_OF("größe", "sda"), ROW) NEXT),
			 0);
	assert_intervals(2);
	assert_int_equal(read_text(LINE("\"größe\":[1,]," TOPOLOGY, ROW) NEXT), -EINVAL);
	assert_int_equal(read_text(LINE("\"size\":é," TOPOLOGY, ROW) NEXT), -EINVAL);
}

static void bad_input_is_refused_with_its_line_and_cause(void **state)
{
	static const struct {
		const char *text, *complaint;
	} cases[] = {
		{ "\n", "/r is empty" },
		{ "\xff\xfe{", "/r is UTF-16" },
		{ "[" FIRST "]", "/r:1: expected a JSON object, not a list" },
		{ "== summary of 1 s\n", "/r:1: not a JSON object: '== summary of 1 s'" },
		{ "{\"jobs\":[]}",
		  "/r:1: this is JSON, but not the output of 'nvmescope trace --json'" },
		{ "{\"schema\":2,\"rows\":1}", "/r:1: the recording has schema 2" },
		{ FIRST "{\"schema\":2}", "/r:2: the recording has schema 2" },
		{ FIRST START "\n" LATER, "/r:2: broken JSON" },
		{ FIRST START "oops}\n", "/r:2: broken JSON" },
		{ FIRST LINE(TOPOLOGY_OF("b", "sda"), ""), "/r:2: topology has a different host" },
		{ FIRST LINE(TOPOLOGY_OF("a", "sdb"), ""),
		  "drives[0] has diskseq 1, which belonged to sda" },
		{ LINE(TOPOLOGY_OF("a", "0123456789012345678901234567890123"), ""),
		  "device is longer than 31" },
		{ LINE(TOPOLOGY_OF("a", "s\\u0000a"), ""), "device holds a NUL" },
		{ FIRST START "\"rows\":[]}", "/r:2: lost is missing" },
		{ FIRST START "\"lost\":{},\"rows\":{}}", "/r:2: rows is {}, and not a list" },
		{ FIRST LINE("\"interval_s\":0,", ""), "interval_s is 0" },
		{ FIRST LINE("\"time\":\"2025-02-30T00:00:00Z\",", ""), "time is '2025-02-30T" },
		{ FIRST LINE("\"time\":\"2025-02-03T00:00:00\",", ""), "time is '2025-02-03T" },
		{ FIRST LINE("", ROW ",null"), "rows[1] is missing" },
		{ FIRST LINE("", ROW_OF("device", COUNTS ",\"bytes\":-1")),
		  "rows[0].bytes is -1, and not a whole" },
		{ FIRST LINE("", ROW_OF("device", COUNTS ",\"bytes\":1.5")),
		  "rows[0].bytes is 1.5" },
		/* Debian 13's json-c refuses this number itself, and Debian 12's leaves it to us.
		 */
		{ FIRST LINE("", ROW_OF("device", COUNTS ",\"bytes\":99999999999999999999")),
		  "/r:2: " },
		{ FIRST LINE("", ROW_OF("device", COUNTS ",\"bytes\":\"8\"")),
		  "bytes is \"8\", and not a number" },
		{ FIRST LINE("", ROW_OF("device", COUNTS ",\"count\":3")),
		  "count is 3, but the buckets hold 2" },
		{ FIRST LINE("", ROW_OF("device", COUNTS ",\"buckets\":[[999,2]]")),
		  "buckets[0] ends at 999 ns" },
		{ FIRST LINE("", ROW_OF("device", COUNTS ",\"size_bytes\":3000")),
		  "size_bytes is neither" },
	};

	(void)state;
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		if (!read_text(cases[i].text))
			fail_msg("accepted: %s", cases[i].text);
		assert_contains(error.text, cases[i].complaint);
	}
}

static void a_line_over_the_limit_is_refused(void **state)
{
	gzFile file = gzopen(path, "w1");
	char blanks[4096];

	(void)state;
	memset(blanks, ' ', sizeof(blanks));
	gzputs(file, FIRST "{");
	for (size_t size = 0; size <= (size_t)RECORDING_MAX_LINE_MIB << 20; size += sizeof(blanks))
		gzwrite(file, blanks, sizeof(blanks));
	assert_int_equal(gzclose(file), Z_OK);
	assert_int_equal(read_again(), -EFBIG);
	assert_error(error, "file-too-large", "/r:2:");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cut_at_any_byte_keeps_the_lines_before_it_and_says_so),
		cmocka_unit_test(parts_are_joined_wherever_the_copy_ended_or_the_truncation_fell),
		cmocka_unit_test(a_join_is_found_across_the_end_of_the_buffer),
		cmocka_unit_test(a_hole_of_any_size_is_passed_over_and_the_disks_are_inferred),
		cmocka_unit_test(what_two_traces_in_one_file_both_saw_is_counted_once),
		cmocka_unit_test(zeros_that_are_no_hole_are_refused),
		cmocka_unit_test(gzip_is_read_whole_or_up_to_a_cut),
		cmocka_unit_test(what_travel_adds_changes_nothing),
		cmocka_unit_test(what_a_later_release_adds_is_counted),
		cmocka_unit_test(a_disk_that_leaves_keeps_its_name_and_text_is_made_safe),
		cmocka_unit_test(text_beyond_ascii_is_read_and_the_rest_stays_strict),
		cmocka_unit_test(bad_input_is_refused_with_its_line_and_cause),
		cmocka_unit_test(a_line_over_the_limit_is_refused),
	};

	return cmocka_run_group_tests(tests, setup, teardown);
}
