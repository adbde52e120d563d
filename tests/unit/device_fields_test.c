// SPDX-License-Identifier: MIT
/* These tests walk device_fields[], so they cover a new row without being changed. */
#include <glib.h>
#include <inttypes.h>
#include <regex.h>
#include <sys/mman.h>
#include <unistd.h>

#include "export/disk_metrics.h"
#include "export/host_metrics.h"
#include "record/recording.h"
#include "record/write.h"
#include "report/tables.h"
#include "support.h"
#include "test_node.h"
#include "trace/print.h"
#include "util/file.h"

/* The test's node has one drive, and then an array of it. */
#define DRIVE_DISKSEQ 1
#define ARRAY_DISKSEQ 2

/* Each row gets its own value, so that two rows with one key or one member are caught. */
static void set_value(const struct device_field *field, void *place)
{
	const uint32_t number = 100 - (uint32_t)(field - device_fields);

	switch (field->type) {
	case VALUE_GAUGE:
		*(struct gauge_value *)place = (struct gauge_value){ number, true };
		break;
	case VALUE_U32:
		*(uint32_t *)place = number;
		break;
	case VALUE_U64:
		*(uint64_t *)place = number * NS_PER_S;
		break;
	case VALUE_INDEX:
		*(int *)place = (int)number;
		break;
	case VALUE_TEXT:
		snprintf(place, field->size, "t%u", number);
		break;
	case VALUE_DERIVED:
		break;
	}
}

static struct device_parts parts_of(const struct window *window)
{
	struct device_parts parts =
		device_parts_find(&window->node, DRIVE_DISKSEQ, window->snapshot.inflight);

	parts.array = device_parts_find(&window->node, ARRAY_DISKSEQ, NULL).array;
	return parts;
}

static struct window *fill_node(struct test_node *node)
{
	struct window *window = &node->window;
	struct device_parts parts;

	node_drive(node, 0);
	node_array(node, "raid1");
	window->node.knows_health = window->snapshot.knows_inflight = true;
	window->snapshot.unix_ns = 1700000000 * NS_PER_S;
	snapshot_add_inflight(&window->snapshot, (struct inflight){ .diskseq = DRIVE_DISKSEQ });
	parts = parts_of(window);
	FOR_EACH_DEVICE_FIELD(field)
		set_value(field, (char *)device_parts_get(&parts, field->part) + field->offset);
	return window;
}

static char *value_text(const struct device_field *field, const struct device_parts *parts)
{
	uint64_t number;

	if (device_field_number(field, parts, &number))
		return g_strdup_printf("%" PRIu64, number);
	assert_string_not_equal(device_field_text(field, parts), "");
	return g_strdup(device_field_text(field, parts));
}

static void assert_read_back(const struct window *window)
{
	const struct device_parts written = parts_of(window);
	const int fd = memfd_create("recording", MFD_CLOEXEC);
	FILE *stream = fdopen(fd, "w");
	struct recording recording;
	struct window total = { 0 };
	struct device_parts read;
	struct error error;

	trace_json_print(stream, window, true);
	fflush(stream);
	if (recording_open(&recording, path_of("/proc/self/fd/%d", fd).text, &error) ||
	    source_sum(&recording.source, NULL, &total, &error))
		fail_msg("%s", error.text);
	read = parts_of(&total);
	FOR_EACH_DEVICE_FIELD(field) {
		g_autofree char *before = value_text(field, &written);
		g_autofree char *after = value_text(field, &read);

		assert_string_equal(after, before);
	}
	window_free(&total);
	recording_close(&recording);
	fclose(stream);
}

static void every_field_is_read_back_from_a_recording(void **node)
{
	struct window *window = fill_node(*node);

	window->features &= ~(uint32_t)BY_QUEUE;
	assert_read_back(window);
	window->features |= BY_QUEUE;
	assert_read_back(window);
}

static void scrape(const struct window *window, char *text, size_t size)
{
	const struct disk_sources sources = { .shared = &window->snapshot, .node = &window->node };
	const struct device *drive = node_find(&window->node, DRIVE_DISKSEQ);
	const int fd = memfd_create("scrape", MFD_CLOEXEC);
	struct metrics metrics = { .format = FORMAT_TEXT };

	disk_metrics_add_inflight(&metrics, &sources, drive->disk);
	host_metrics_add_drive(&metrics, &window->node, drive);
	host_metrics_add_array(&metrics, parts_of(window).array);
	assert_int_equal(metrics_write(&metrics, fd), 0);
	assert_in_range(pread(fd, text, size, 0), 1, size - 1);
	metrics_free(&metrics);
	close(fd);
}

static char *sample_pattern(const struct device_field *field, const struct device_parts *parts)
{
	g_autofree char *value = value_text(field, parts);
	uint64_t number;

	if (field->label)
		return g_strdup_printf("^%s\\{.*,%s=\"%s\"", field->label_of, field->label, value);
	assert_non_null(field->metric.name);
	assert_true(device_field_number(field, parts, &number));
	return g_strdup_printf("^%s\\{device=.*\\} %.9g$", field->metric.name,
			       (double)number / (field->unit == UNIT_NS ? 1e9 : 1));
}

static void every_field_is_a_metric_or_a_label(void **node)
{
	const struct window *window = fill_node(*node);
	const struct device_parts parts = parts_of(window);
	char text[16384] = "";

	scrape(window, text, sizeof(text));
	FOR_EACH_DEVICE_FIELD(field) {
		g_autofree char *pattern = sample_pattern(field, &parts);
		regex_t regex;

		assert_int_equal(regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE), 0);
		if (regexec(&regex, text, 0, NULL, 0))
			fail_msg("nothing matches %s in:\n%s", pattern, text);
		regfree(&regex);
		if (field->metric.name)
			assert_contains(text, field->metric.help);
	}
}

static void assert_columns(const char *text, enum field_view view, const struct window *window)
{
	const struct device_parts parts = parts_of(window);

	FOR_EACH_DEVICE_FIELD(field) {
		const struct figure cell =
			device_field_format(field, device_field_shown(field, &parts));

		if (!(field->views & view))
			continue;
		assert_contains(text, field->column);
		assert_contains(text, cell.text);
	}
}

static void every_column_is_in_the_text_and_the_page_that_it_names(void **node)
{
	struct recording_summary summary = { .total = *fill_node(*node) };
	g_autofree char *text = NULL, *page = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	trace_text_print(stream, &(struct trace_text){ .screen_columns = 80 }, "summary",
			 &summary.total);
	fclose(stream);
	assert_columns(text, VIEW_TRACE, &summary.total);

	stream = open_memstream(&page, &size);
	device_tree_make(&summary.total.node, &summary.tree);
	table_of_hardware(stream, &summary);
	device_tree_free(&summary.tree);
	fclose(stream);
	assert_columns(page, VIEW_HTML, &summary.total);
}

static void every_column_is_a_number_with_a_heading_that_fits_top(void **state)
{
	(void)state;
	FOR_EACH_DEVICE_FIELD(field) {
		assert_int_equal(!field->column, !field->views);
		if (!field->column)
			continue;
		assert_in_range(strlen(field->column), 1, 6);
		assert_int_not_equal(field->type, VALUE_TEXT);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		NODE_TEST(every_field_is_read_back_from_a_recording),
		NODE_TEST(every_field_is_a_metric_or_a_label),
		NODE_TEST(every_column_is_in_the_text_and_the_page_that_it_names),
		cmocka_unit_test(every_column_is_a_number_with_a_heading_that_fits_top),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
