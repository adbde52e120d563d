// SPDX-License-Identifier: MIT
/* The SMART and OCP logs, and the rules on them: what the lab's drives cannot report. */
#include "support.h"
#include "sys/smart.h"
#include "test_node.h"

#define CELSIUS(degrees) ((degrees) + ZERO_CELSIUS_KELVIN)

/* The offsets are those of the NVMe specification. */
static void the_smart_log_is_read_field_by_field(void **state)
{
	const uint8_t log[SMART_LOG_BYTES] = {
		[0] = 4,   [1] = 0x5e, [2] = 1,	  [3] = 90,   [4] = 10,
		[5] = 120, [48] = 2,   [144] = 6, [161] = 1,  [192] = 3,
		[196] = 4, [216] = 1,  [220] = 2, [224] = 30, [228] = 40
	};
	const struct smart_sample sample = smart_sample_of(log);

	(void)state;
	assert_int_equal(sample.critical_warning, 4);
	assert_int_equal(sample.kelvin, CELSIUS(77));
	assert_int_equal(sample.spare_percent, 90);
	assert_int_equal(sample.spare_threshold_percent, 10);
	assert_int_equal(sample.used_percent, 120);
	assert_int_equal(sample.written_bytes, 1024000);
	assert_int_equal(sample.unsafe_shutdowns, 6);
	assert_int_equal(sample.media_errors, 256);
	assert_int_equal(sample.hot_minutes, 7);
	assert_int_equal(sample.throttle_events, 3);
	assert_int_equal(sample.throttle_seconds, 70);
}

static void the_ocp_log_is_read_only_if_it_has_its_guid(void **state)
{
	static const uint8_t guid[] = { 0xc5, 0xaf, 0x10, 0x28, 0xea, 0xbf, 0xf2, 0xa4,
					0x9c, 0x4f, 0x6f, 0x7c, 0xc9, 0x14, 0xd5, 0xaf };
	/* Bytes 38 and 46 begin the normalized counts of bad blocks. */
	uint8_t log[OCP_LOG_BYTES] = { [5] = 1,	 [32] = 7, [38] = 100, [40] = 2,    [46] = 100,
				       [56] = 3, [97] = 2, [120] = 15, [128] = 105, [192] = 9 };
	struct ocp_sample ocp;

	(void)state;
	assert_false(ocp_sample_of(log).is_known);
	memcpy(log + OCP_LOG_BYTES - sizeof(guid), guid, sizeof(guid));
	ocp = ocp_sample_of(log);
	assert_int_equal(ocp.media_written_bytes, 1ULL << 40);
	assert_int_equal(ocp.bad_user_blocks, 7);
	assert_int_equal(ocp.bad_system_blocks, 2);
	assert_int_equal(ocp.uncorrectable_reads, 3);
	assert_int_equal(ocp.throttle_level, 2);
	assert_int_equal(ocp.free_blocks_percent, 15);
	assert_int_equal(ocp.capacitor_percent, 105);
	assert_int_equal(ocp.link_retrainings, 9);
}

static void each_sign_of_failure_or_heat_has_its_finding(void **state)
{
	static const struct {
		struct smart_sample sample;
		const char *findings;
	} cases[] = {
		{ { .critical_warning = 1 }, "critical drive-failing nvme0n1" },
		{ { .critical_warning = 2 }, "warning drive-hot nvme0n1" },
		{ { .critical_warning = 0x82 },
		  "critical drive-failing nvme0n1; warning drive-hot nvme0n1" },
		{ { .spare_percent = 10, .spare_threshold_percent = 10 }, "" },
		{ { .spare_percent = 9, .spare_threshold_percent = 10 },
		  "critical drive-failing nvme0n1" },
		{ { .used_percent = 99, .media_errors = 5, .throttle_events = 5 }, "" },
		{ { .used_percent = 100 }, "warning drive-failing nvme0n1" },
		{ { .new_media_errors = 1 }, "warning drive-failing nvme0n1" },
		{ { .kelvin = CELSIUS(69), .warning_kelvin = CELSIUS(70) }, "" },
		{ { .kelvin = CELSIUS(70), .warning_kelvin = CELSIUS(70) },
		  "warning drive-hot nvme0n1" },
		{ { .ocp.throttle_level = 1 }, "warning drive-hot nvme0n1" },
	};
	struct smart_sample *sample = &node_drive(*state, 0)->controller.smart;

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		*sample = cases[i].sample;
		sample->is_known = true;
		assert_findings(*state, cases[i].findings);
	}
	*sample = (struct smart_sample){ .failure = "its controller is not live" };
	assert_findings(*state, "");
	assert_contains(node_unchecked(*state), "drive-failing: its controller is not live");
}

static void only_counters_that_rose_lately_count(void **state)
{
	const struct smart_sample old = { .is_known = true,
					  .media_errors = 5,
					  .throttle_events = 5 };
	struct smart_sample first = old, risen = old, later;
	struct smart_trend trend = { 0 };

	(void)state;
	smart_compare(&first, &(struct smart_sample){ 0 }, &trend, NS_PER_S);
	assert_false(first.new_media_errors || first.was_throttled);
	risen.media_errors += 2;
	risen.throttle_events++;
	smart_compare(&risen, &first, &trend, 60 * NS_PER_S);
	assert_true(risen.new_media_errors == 2 && risen.was_throttled);
	later = risen;
	smart_compare(&later, &risen, &trend, 121 * NS_PER_S);
	assert_true(later.new_media_errors == 2 && !later.was_throttled);
	smart_compare(&later, &risen, &trend, 3660 * NS_PER_S);
	assert_int_equal(later.new_media_errors, 0);
}

static void a_sample_that_is_not_renewed_ages(void **state)
{
	const struct smart_sample first = { .is_known = true };
	struct smart_sample sample = {
		.is_known = true, .media_errors = 1, .throttle_events = 1, .ocp.throttle_level = 1
	};
	struct smart_trend trend = { 0 };

	(void)state;
	smart_compare(&sample, &first, &trend, 100 * NS_PER_S);
	smart_age(&sample, &trend, 159 * NS_PER_S);
	assert_true(sample.was_throttled && sample.ocp.throttle_level);
	smart_age(&sample, &trend, 160 * NS_PER_S);
	assert_true(!smart_is_throttled(&sample) && sample.new_media_errors);
	smart_age(&sample, &trend, 3700 * NS_PER_S);
	assert_int_equal(sample.new_media_errors, 0);
}

static void throttling_is_given_as_the_cause_of_a_slow_drive(void **state)
{
	struct test_node *node = *state;
	struct device *slow = node_drive(node, 0);

	node_io(node, slow, IO(1000, 2 * MS));
	node_io(node, node_drive(node, 1), IO(1000, 100 * US));
	assert_findings(node, "warning slow-drive nvme0n1");
	assert_null(strstr(node->diagnosis.findings.items[0].evidence, "throttling"));
	slow->controller.smart.was_throttled = true;
	assert_findings(node, "warning drive-hot nvme0n1; warning slow-drive nvme0n1");
	assert_contains(node->diagnosis.findings.items[1].evidence, "thermal throttling");
	assert_null(strstr(node->diagnosis.findings.items[1].remedy, "replace"));
	WRITE(slow->controller.smart.failure, "its controller is not live");
	assert_findings(node, "warning drive-hot nvme0n1; warning slow-drive nvme0n1");
	assert_contains(node->diagnosis.findings.items[0].evidence, "from an earlier answer");
	assert_null(strstr(node->diagnosis.findings.items[1].evidence, "throttling"));
}

static void an_array_is_at_risk_once_every_copy_is_on_an_unsound_drive(void **state)
{
	struct test_node *node = *state;
	struct device *first = node_drive(node, 0), *second = node_drive(node, 1);

	node_array(node, "raid1");
	first->controller.smart.critical_warning = 4;
	assert_findings(node, "critical drive-failing nvme0n1");
	second->controller.smart.critical_warning = 2;
	assert_findings(node, "critical drive-failing nvme0n1; warning drive-hot nvme1n1; "
			      "warning array-at-risk md0");
	second->controller.smart.critical_warning = 0;
	node->window.node.arrays.items[0].health.members[1].role = MEMBER_FAULTY;
	assert_contains(node_findings(node), "critical array-at-risk md0");
	assert_contains(node->diagnosis.findings.items[1].evidence, "only on nvme0n1 (serial S0)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_smart_log_is_read_field_by_field),
		cmocka_unit_test(the_ocp_log_is_read_only_if_it_has_its_guid),
		cmocka_unit_test(a_sample_that_is_not_renewed_ages),
		NODE_TEST(each_sign_of_failure_or_heat_has_its_finding),
		cmocka_unit_test(only_counters_that_rose_lately_count),
		NODE_TEST(throttling_is_given_as_the_cause_of_a_slow_drive),
		NODE_TEST(an_array_is_at_risk_once_every_copy_is_on_an_unsound_drive),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
