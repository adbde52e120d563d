// SPDX-License-Identifier: MIT
/* What takes minutes in a running exporter. */
#include <glib.h>

#include "export/disk_metrics.h"
#include "support.h"

static const char *text_of(struct metrics *metrics, enum family_id family)
{
	return metrics->samples[family] ? metrics->samples[family]->str : "";
}

static void a_forgotten_disk_loses_its_series_and_stays_in_the_totals(void **state)
{
	struct traced_disk *entry = g_new0(struct traced_disk, 1);
	struct traced_disks traced = { .features = BIT(STAGE_DEVICE),
				       .entries = entry,
				       .count = 1 };
	struct row_key key = { .stage = STAGE_DEVICE, .op = OP_READ };
	struct snapshot shared = { 0 };

	(void)state;
	entry->trace_state = TRACE_STATE_GONE;
	entry->disk = g_new0(struct disk, 1);
	*entry->disk = (struct disk){ 1, .name = "sda", .device = "sda", .state.diskseq = 7 };
	row_key_set_disk(&key, entry->disk);
	snapshot_add(&entry->retired, &key, BY_EVERYTHING, &(struct histogram){ .bytes = 500 });
	key.size_class = 1;
	snapshot_add(&shared, &key, BY_EVERYTHING, &(struct histogram){ .bytes = 12 });

	for (int is_forgotten = 0; is_forgotten < 2; is_forgotten++) {
		struct metrics metrics = { .format = FORMAT_TEXT };

		disk_metrics_add(&metrics,
				 &(struct disk_sources){ .traced = &traced, .shared = &shared });
		assert_string_equal(
			text_of(&metrics, METRIC_NODE_BYTES),
			"nvmescope_node_io_bytes_total{stage=\"device\",op=\"read\"} 512\n");
		assert_string_equal(
			text_of(&metrics, METRIC_IO_BYTES),
			is_forgotten
				? ""
				: "nvmescope_io_bytes_total{stage=\"device\",device=\"sda\",op=\"read\"} 512\n");
		metrics_free(&metrics);
		traced_disks_forget_gone(&traced, 0);
	}
	snapshot_free(&shared);
	traced_disks_free(&traced);
}

static void background_errors_have_a_series_before_a_rebuild_and_nothing_else_does(void **state)
{
	struct disk disk = { 1, .name = "sda", .device = "sda", .state.diskseq = 7 };
	struct traced_disk entry = { .disk = &disk, .trace_state = TRACE_STATE_TRACED };
	const uint32_t features = BIT(STAGE_DEVICE) | BY_CLASS;
	const struct traced_disks traced = { .features = features, .entries = &entry, .count = 1 };
	struct metrics metrics = { .format = FORMAT_TEXT };
	const char *errors;

	(void)state;
	disk_metrics_add(&metrics, &(struct disk_sources){ &traced, &(struct snapshot){ 0 },
							   features, false, NULL, NULL });
	errors = text_of(&metrics, METRIC_IO_ERRORS);
	assert_contains(errors, "class=\"background\",op=\"write\"} 0\n");
	assert_null(strstr(text_of(&metrics, METRIC_IO_LATENCY), "background"));
	assert_null(strstr(text_of(&metrics, METRIC_NODE_LATENCY), "background"));
	metrics_free(&metrics);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_forgotten_disk_loses_its_series_and_stays_in_the_totals),
		cmocka_unit_test(
			background_errors_have_a_series_before_a_rebuild_and_nothing_else_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
