// SPDX-License-Identifier: MIT
/* The rules about drives and paths: slow, stuck, failing or down. */
#include "support.h"
#include "test_node.h"

/* Three drives that read in 100 us, and nvme3n1, which is returned, with none. */
static struct device *fourth_drive(struct test_node *node)
{
	for (int i = 0; i < 3; i++)
		node_io(node, node_drive(node, (unsigned int)i),
			IO(100000, 100 * US, .queue = i + 1));
	return node_drive(node, 3);
}

static void a_drive_that_is_slower_at_the_same_load_is_named(void **state)
{
	struct test_node *node = *state;

	node_io(node, fourth_drive(node), IO(100000, 5200 * US));
	assert_findings(node, "warning slow-drive nvme3n1");
	assert_evidence(node, "nvme3n1 (serial S3) is 54x slower than its peers");
	assert_int_equal(node->diagnosis.outcome, OUTCOME_PROBLEM);
	assert_string_equal(node->diagnosis.findings.items[0].command, "nvme smart-log /dev/nvme3");
}

static void a_small_difference_is_nothing_wrong(void **state)
{
	struct test_node *node = *state;

	node_io(node, fourth_drive(node), IO(100000, 300 * US));
	assert_findings(node, "");
	assert_int_equal(node->diagnosis.outcome, OUTCOME_NOTHING_WRONG);
	assert_string_equal(node_unchecked(node), "");
}

static void a_busier_drive_is_not_slow(void **state)
{
	struct test_node *node = *state;
	struct device *drive = fourth_drive(node);

	for (int queue = 0; queue < NODE_QUEUES; queue++)
		node_io(node, drive, IO(1000000, 2 * MS, .queue = queue));
	assert_findings(node, "info drive-saturated nvme3n1");
}

static void a_busier_drive_is_slow_beyond_what_its_load_explains(void **state)
{
	struct test_node *node = *state;
	struct device *peer = node_drive(node, 0), *drive = node_drive(node, 1);

	node_io(node, peer, IO(500, 100 * US));
	node_io(node, drive, IO(4000, 20 * MS));
	assert_null(strstr(node_findings(node), "warning"));
	node_rest(node);
	node_io(node, peer, IO(500, 100 * US));
	node_io(node, drive, IO(1000, 8 * MS));
	assert_findings(node, "warning slow-drive nvme1n1");
}

static void among_saturated_drives_only_one_that_does_less_is_slow(void **state)
{
	struct test_node *node = *state;
	struct device *peer = node_drive(node, 0), *drive = node_drive(node, 1);

	node_io(node, peer, IO(2000, 8 * MS));
	node_io(node, drive, IO(2000, 160 * MS));
	assert_findings(node, "warning drive-saturated nvme1n1");
	node_rest(node);
	node_io(node, peer, IO(4000, 8 * MS));
	node_io(node, drive, IO(2000, 160 * MS));
	assert_findings(node, "warning slow-drive nvme1n1");
}

static void a_mirrors_second_copy_is_read_only_at_busy_moments(void **state)
{
	struct test_node *node = *state;
	struct device *first = node_drive(node, 0);

	node_io(node, first, IO(8000, 300 * US));
	node_io(node, first, IO(2000, 1800 * US));
	node_io(node, node_drive(node, 1), IO(1900, 1700 * US));
	assert_findings(node, "warning slow-drive nvme1n1");
	node_array(node, "raid1");
	assert_findings(node, "");
}

static const char *findings_with_32k_writes(struct test_node *node, struct device *drives[2],
					    uint64_t peers_count, uint64_t own_ns)
{
	node_rest(node);
	node_io(node, drives[0], IO(peers_count, 100 * US, .op = OP_WRITE, .kib = 32));
	node_io(node, drives[0], IO(5000 - peers_count, 2 * MS, .op = OP_WRITE, .kib = 64));
	node_io(node, drives[1], IO(2000, own_ns, .op = OP_WRITE, .kib = 32));
	node_io(node, drives[1], IO(3000, 2 * MS, .op = OP_WRITE, .kib = 64));
	return node_findings(node);
}

static void a_size_that_the_peer_seldom_gets_is_no_yardstick_alone(void **state)
{
	struct test_node *node = *state;
	struct device *drives[] = { node_drive(node, 0), node_drive(node, 1) };

	assert_string_equal(findings_with_32k_writes(node, drives, 499, 2 * MS), "");
	assert_string_equal(findings_with_32k_writes(node, drives, 500, 2 * MS),
			    "warning slow-drive nvme1n1");
	assert_string_equal(findings_with_32k_writes(node, drives, 499, 9 * MS),
			    "warning slow-drive nvme1n1");
}

static void a_drive_that_gets_bursts_is_not_slow(void **state)
{
	struct test_node *node = *state;
	struct device *drive = fourth_drive(node);

	node_io(node, drive, IO(10000, 2 * MS));
	assert_findings(node, "warning slow-drive nvme3n1");
	drive->activity.depth_squares = 64 * drive->activity.depth_sum;
	assert_findings(node, "");
}

static void other_sizes_ops_and_models_are_not_compared(void **state)
{
	struct test_node *node = *state;
	struct device *drive = fourth_drive(node);

	node_io(node, drive, IO(1000, 2 * MS, .kib = 1024));
	node_io(node, drive, IO(1000, 2 * MS, .op = OP_WRITE));
	assert_findings(node, "");
	assert_string_equal(node_unchecked(node), "slow-drive: no peer did comparable I/O");

	drive = node_drive(node, 4);
	node_io(node, drive, IO(1000, 1 * MS));
	assert_findings(node, "warning slow-drive nvme4n1");
	text_copy(drive->disk->model, sizeof(drive->disk->model), "Older");
	assert_findings(node, "");
}

static void too_few_samples_are_said_and_not_judged(void **state)
{
	struct test_node *node = *state;

	node_io(node, node_drive(node, 0), IO(29, 100 * US));
	node_io(node, node_drive(node, 1), IO(29, 50 * MS));
	assert_findings(node, "");
	assert_int_equal(node->diagnosis.outcome, OUTCOME_TOO_FEW_SAMPLES);
	assert_string_equal(node_unchecked(node), "slow-drive: too few samples");
	assert_int_equal(node->diagnosis.unchecked[0].subjects.count, 2);
}

static void a_bad_tail_is_found_behind_a_good_median(void **state)
{
	struct test_node *node = *state;
	struct device *drive = fourth_drive(node);

	node_io(node, drive, IO(97000, 100 * US));
	node_io(node, drive, IO(3000, 20 * MS));
	assert_findings(node, "warning slow-drive nvme3n1");
	assert_evidence(node, "in the tail");
}

static void a_lone_drive_is_slow_only_beyond_any_doubt(void **state)
{
	struct test_node *node = *state;
	struct device *drive = node_drive(node, 0);

	node_io(node, drive, IO(2000, 1300 * US));
	assert_findings(node, "");
	node_rest(node);
	node_io(node, drive, IO(2000, 2 * MS));
	assert_findings(node, "warning slow-drive nvme0n1");
	text_copy(drive->disk->model, sizeof(drive->disk->model), "Amazon Elastic Block Store");
	assert_findings(node, "");
	node_rest(node);
	node_io(node, drive, IO(500, 20 * MS));
	assert_findings(node, "warning slow-drive nvme0n1");
	drive->disk->rotational = true;
	assert_findings(node, "");
}

static void among_24_drives_the_slowest_comes_first(void **state)
{
	struct test_node *node = *state;

	for (unsigned int i = 0; i < 24; i++)
		node_io(node, node_drive(node, i),
			IO(20000, i == 17  ? 9 * MS
				  : i == 5 ? 2 * MS
					   : (80 + 3 * i) * US));
	assert_findings(node, "warning slow-drive nvme17n1; warning slow-drive nvme5n1");
}

static void hold(struct test_node *node, const struct device *drive, uint64_t age_ns)
{
	const struct inflight inflight = { drive->disk->state.diskseq, 2, 7, age_ns, false };

	node->window.snapshot.inflight_count = 0;
	snapshot_add_inflight(&node->window.snapshot, inflight);
}

static void an_old_request_is_stuck_unless_all_take_that_long(void **state)
{
	struct test_node *node = *state;
	struct device *drive = node_drive(node, 0);

	hold(node, drive, 900 * MS);
	assert_findings(node, "");
	hold(node, drive, 1500 * MS);
	assert_findings(node, "critical stuck-io nvme0n1");
	assert_evidence(node, "for 1.50s, on queue 2, and has 7 requests in flight");
	node_io(node, drive, IO(5000, 1400 * MS));
	assert_null(strstr(node_findings(node), "stuck-io"));
}

static void a_stall_that_has_ended_is_still_reported(void **state)
{
	struct test_node *node = *state;
	struct device *drive = fourth_drive(node);

	node_io(node, drive, IO(100000, 100 * US));
	node_io(node, drive, IO(1, 5000 * MS, .op = OP_DISCARD));
	assert_findings(node, "");
	node_io(node, drive, IO(1, 5000 * MS));
	assert_findings(node, "warning stuck-io nvme3n1");
}

static void errors_retries_and_probing_tools_are_told_apart(void **state)
{
	struct test_node *node = *state;
	struct device *drive = node_drive(node, 0);

	node_io(node, drive, IO(1, US, .op = OP_OTHER, .errors = 1));
	node_row(node, SERIES_STATUS, drive, IO(1, 0, .op = OP_OTHER, .code = 0x1));
	node_row(node, SERIES_STATUS, drive, IO(1, 0, .op = OP_OTHER, .code = 0x285));
	assert_findings(node, "");
	node_row(node, SERIES_STATUS, drive, IO(9, 0, .code = 0x82));
	node_row(node, SERIES_RETRY, drive, IO(9, 0));
	assert_findings(node, "warning io-retries nvme0n1");
	node_io(node, drive, IO(1, US, .errors = 1));
	assert_findings(node, "critical io-errors nvme0n1");
	node_row(node, SERIES_STATUS, drive, IO(6, 0, .code = 0x281));
	assert_findings(node, "critical media-errors nvme0n1");
	assert_evidence(node, "6 reads with the status Unrecovered Read Error (0x281)");
}

static void a_controller_that_is_down_timed_out_or_vanished(void **state)
{
	struct test_node *node = *state;
	struct device *drive = node_drive(node, 0);

	text_copy(drive->controller.state, sizeof(drive->controller.state), "dead");
	assert_findings(node, "critical controller-failed nvme0n1");
	text_copy(drive->controller.state, sizeof(drive->controller.state), "live");
	drive->trace_state = TRACE_STATE_GONE;
	assert_findings(node, "warning controller-failed nvme0n1");
	drive->trace_state = TRACE_STATE_TRACED;
	node_row(node, SERIES_TIMEOUT, drive, IO(2, 0));
	node_row(node, SERIES_RETRY, drive, IO(2, 0));
	assert_findings(node, "warning controller-failed nvme0n1");
	assert_evidence(node, "2 commands timed out");
}

static void a_slow_path_is_compared_within_its_ana_state(void **state)
{
	struct test_node *node = *state;
	struct device *slow = node_path(node, 2);

	node_io(node, node_path(node, 1), IO(1000, 200 * US));
	node_io(node, slow, IO(1000, 5 * MS));
	assert_findings(node, "warning slow-path nvme9c2n1");
	assert_string_equal(node->diagnosis.findings.items[0].subject, "nvme9n1");
	text_copy(slow->controller.ana_state, sizeof(slow->controller.ana_state), "non-optimized");
	assert_findings(node, "");
}

static void a_failed_path_is_critical_only_as_the_last(void **state)
{
	struct test_node *node = *state;
	struct device *first = node_path(node, 1), *second = node_path(node, 2);

	text_copy(second->controller.ana_state, sizeof(second->controller.ana_state),
		  "inaccessible");
	assert_findings(node, "");
	text_copy(first->controller.state, sizeof(first->controller.state), "connecting");
	assert_contains(node_findings(node), "critical path-failed nvme9c1n1");
	text_copy(second->controller.ana_state, sizeof(second->controller.ana_state), "optimized");
	assert_findings(node, "warning path-failed nvme9c1n1");
	assert_evidence(node, "(traddr=192.0.2.1) is down: its controller nvme1 is connecting");
}

static void a_failover_is_reported_and_a_disconnection_is_not(void **state)
{
	struct test_node *node = *state;
	struct device *first = node_path(node, 1), *second = node_path(node, 2);

	first->trace_state = second->trace_state = TRACE_STATE_GONE;
	assert_findings(node, "");
	first->trace_state = second->trace_state = TRACE_STATE_TRACED;
	node_io(node, second, IO(10, 200 * US, .failovers = 3));
	assert_findings(node, "warning path-failed nvme9c2n1");
	assert_evidence(node, "3 requests had to fail over");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		NODE_TEST(a_drive_that_is_slower_at_the_same_load_is_named),
		NODE_TEST(a_small_difference_is_nothing_wrong),
		NODE_TEST(a_busier_drive_is_not_slow),
		NODE_TEST(a_busier_drive_is_slow_beyond_what_its_load_explains),
		NODE_TEST(among_saturated_drives_only_one_that_does_less_is_slow),
		NODE_TEST(a_mirrors_second_copy_is_read_only_at_busy_moments),
		NODE_TEST(a_size_that_the_peer_seldom_gets_is_no_yardstick_alone),
		NODE_TEST(a_drive_that_gets_bursts_is_not_slow),
		NODE_TEST(other_sizes_ops_and_models_are_not_compared),
		NODE_TEST(too_few_samples_are_said_and_not_judged),
		NODE_TEST(a_bad_tail_is_found_behind_a_good_median),
		NODE_TEST(a_lone_drive_is_slow_only_beyond_any_doubt),
		NODE_TEST(among_24_drives_the_slowest_comes_first),
		NODE_TEST(an_old_request_is_stuck_unless_all_take_that_long),
		NODE_TEST(a_stall_that_has_ended_is_still_reported),
		NODE_TEST(errors_retries_and_probing_tools_are_told_apart),
		NODE_TEST(a_controller_that_is_down_timed_out_or_vanished),
		NODE_TEST(a_slow_path_is_compared_within_its_ana_state),
		NODE_TEST(a_failed_path_is_critical_only_as_the_last),
		NODE_TEST(a_failover_is_reported_and_a_disconnection_is_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
