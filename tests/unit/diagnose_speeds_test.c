// SPDX-License-Identifier: MIT
/* Each side of the rules' thresholds, on drives that write in 15 to 25 us and read in 70 to 150. */
#include "support.h"
#include "test_node.h"

#define DRIVES 24
#define EACH 830000ULL /* 2M IOPS over all the drives */

static struct io write_of(uint64_t count, uint64_t ns)
{
	return IO(count, ns, .op = OP_WRITE);
}

/* A RAID-10 whose members do this. The last one, which is returned, has done nothing yet. */
static struct device *last_member(struct test_node *node, struct io others)
{
	if (!node->window.node.device_count) {
		for (unsigned int i = 0; i < DRIVES; i++)
			node_drive(node, i);
		node_array(node, "raid10");
	}
	node_rest(node);
	for (int i = 0; i < DRIVES - 1; i++) {
		others.queue = i % NODE_QUEUES;
		node_io(node, &node->window.node.devices[i], others);
	}
	return &node->window.node.devices[DRIVES - 1];
}

static const char *findings_with_member(struct test_node *node, struct io others, struct io last)
{
	node_io(node, last_member(node, others), last);
	return node_findings(node);
}

static void a_member_is_slow_at_four_times_its_peers(void **state)
{
	const struct io peers = write_of(EACH, 15 * US);

	assert_string_equal(findings_with_member(*state, peers, write_of(EACH, 25 * US)), "");
	assert_string_equal(findings_with_member(*state, peers, write_of(EACH, 52 * US)), "");
	assert_string_equal(findings_with_member(*state, peers, write_of(EACH, 68 * US)),
			    "warning slow-drive nvme23n1");
	assert_string_equal(findings_with_member(*state, peers, write_of(EACH, 255 * US)),
			    "warning slow-drive nvme23n1");
}

static void reads_of_unwritten_blocks_make_no_other_drive_slow(void **state)
{
	assert_string_equal(findings_with_member(*state, IO(EACH, 70 * US), IO(EACH, 150 * US)),
			    "");
	assert_string_equal(findings_with_member(*state, IO(EACH, 10 * US), IO(EACH, 150 * US)),
			    "");
	assert_string_equal(findings_with_member(*state, IO(EACH, 70 * US), IO(EACH, 320 * US)),
			    "warning slow-drive nvme23n1");
}

static void a_tail_is_slow_at_ten_times_its_peers(void **state)
{
	struct test_node *node = *state;
	struct device *last = last_member(node, write_of(EACH, 60 * US));

	node_io(node, last, write_of(EACH / 100 * 96, 60 * US));
	node_io(node, last, write_of(EACH / 100 * 2, 500 * US));
	assert_findings(node, "");
	node_io(node, last, write_of(EACH / 100 * 2, 4 * MS));
	assert_findings(node, "warning slow-drive nvme23n1");
	assert_evidence(node, "in the tail");
}

static void a_narrow_majority_of_slow_writes_needs_many_samples(void **state)
{
	struct test_node *node = *state;

	for (uint64_t tens = 4; tens <= 100; tens *= 25) {
		struct device *last = last_member(node, write_of(10 * tens, 15 * US));

		node_io(node, last, write_of(4 * tens, 15 * US));
		node_io(node, last, write_of(6 * tens, 255 * US));
		assert_findings(node, tens == 4 ? "" : "warning slow-drive nvme23n1");
	}
}

static void a_queue_that_gathers_at_one_of_many_saturated_drives_is_no_fault(void **state)
{
	struct test_node *node = *state;
	struct device *last = last_member(node, write_of(EACH / 10 * 9, 200 * US));

	for (int i = 0; i < DRIVES - 1; i++)
		node_io(node, &node->window.node.devices[i],
			IO(EACH / 10, 15 * US, .op = OP_WRITE, .queue = i % NODE_QUEUES));
	node_io(node, last, write_of(EACH, 2 * MS));
	assert_findings(node, "info drive-saturated nvme23n1");
	assert_evidence(node, "23 other drives are busy too");
}

/* md0 mirrors two drives of different models, of which the first writes in 15 us. */
static struct device *mirror(struct test_node *node, uint64_t second_ns, uint64_t wait_ns)
{
	struct device *disks = node->window.node.devices, *array = &disks[2];

	if (!node->window.node.device_count) {
		node_drive(node, 0);
		WRITE(node_drive(node, 1)->disk->model, " B");
		node_array(node, "raid1");
	}
	node_rest(node);
	node_io(node, &disks[0], write_of(10000, 15 * US));
	node_io(node, &disks[1], write_of(10000, second_ns));
	node_io(node, array, write_of(10000, wait_ns + second_ns));
	node_row(node, SERIES_MD_WAIT, array, write_of(10000, wait_ns));
	node_row(node, SERIES_MEMBER_WRITE, array, IO(10000, 0, .owner = "nvme0n1"));
	node_row(node, SERIES_MEMBER_WRITE, array, IO(10000, 0, .owner = "nvme1n1"));
	node_row(node, SERIES_MEMBER_LAST, array,
		 IO(10000, second_ns - 15 * US, .owner = "nvme1n1"));
	return array;
}

static void a_leg_and_a_wait_in_md_are_judged_by_the_members_speed(void **state)
{
	struct test_node *node = *state;

	mirror(node, 25 * US, 2 * US);
	assert_findings(node, "");
	mirror(node, 70 * US, 2 * US);
	assert_findings(node, "warning slow-mirror-leg nvme1n1");
	mirror(node, 25 * US, 140 * US);
	assert_findings(node, "");
	mirror(node, 25 * US, 180 * US);
	assert_findings(node, "warning md-wait md0");
}

static void a_few_slow_writes_are_a_wait_in_md_only_if_one_is_long(void **state)
{
	struct test_node *node = *state;
	struct device *array = mirror(node, 25 * US, 2 * US);

	node_row(node, SERIES_MD_WAIT, array, write_of(5, 400 * MS));
	node_io(node, array, write_of(5, 400 * MS));
	assert_findings(node, "");
	node_row(node, SERIES_MD_WAIT, array, write_of(1, 3000 * MS));
	node_io(node, array, write_of(1, 3000 * MS));
	assert_findings(node, "warning md-wait md0");
}

static const char *findings_in_rebuild(struct test_node *node, uint64_t read_ns)
{
	struct device *array = mirror(node, 25 * US, 2 * US), *source = node->window.node.devices;

	node_io(node, source, IO(100000, read_ns));
	node_io(node, array, IO(100000, read_ns));
	node_io(node, source, IO(200000, 900 * US, .kib = 64, .is_background = true));
	return node_findings(node);
}

static void a_rebuild_hurts_when_reads_take_several_times_as_long(void **state)
{
	assert_null(strstr(findings_in_rebuild(*state, 150 * US), "warning"));
	assert_string_equal(findings_in_rebuild(*state, 900 * US), "warning resync-running md0");
}

static void a_scheduler_and_a_hop_are_judged_by_the_drives_speed(void **state)
{
	struct test_node *node = *state;
	struct device *drive = node_drive(node, 0);

	text_copy(drive->disk->state.scheduler, sizeof(drive->disk->state.scheduler), "bfq");
	node_io(node, drive, IO(1000, 20 * US, .op = OP_WRITE, .remote = 1000));
	node_row(node, STAGE_QUEUE, drive, write_of(1000, 60 * US));
	node_row(node, STAGE_COMPLETE, drive, write_of(1000, 3 * US));
	assert_findings(node, "info remote-completions nvme0n1");
	node_row(node, STAGE_QUEUE, drive, write_of(3000, 100 * US));
	node_row(node, STAGE_COMPLETE, drive, write_of(3000, 12 * US));
	assert_findings(node, "warning scheduler-wait nvme0n1; warning remote-completions nvme0n1");
}

static void a_neighbour_suffers_at_four_times_its_own_best(void **state)
{
	struct test_node *node = *state;
	struct device *drive = node_drive(node, 0);

	node_io(node, drive, IO(3000000, 150 * US, .owner = "/backup"));
	node_io(node, drive, IO(6000, 150 * US, .owner = "/db"));
	node_io(node, drive, IO(4000, 15 * US, .op = OP_WRITE, .owner = "/db"));
	assert_null(strstr(node_findings(node), "warning"));
	node_io(node, drive, IO(20000, 700 * US, .owner = "/db"));
	assert_findings(node, "warning noisy-cgroup /backup");
}

static void a_stall_of_under_a_second_shows_on_a_quick_drive(void **state)
{
	struct test_node *node = *state;
	struct device *drive = node_drive(node, 0);

	node_io(node, drive, write_of(EACH, 20 * US));
	node_io(node, drive, write_of(1, 400 * MS));
	assert_findings(node, "");
	node_io(node, drive, write_of(1, 700 * MS));
	assert_findings(node, "warning stuck-io nvme0n1");
}

/* 32 reads in flight on the node's only drive. */
static struct device *fill(struct test_node *node, uint64_t iops)
{
	struct device *drive =
		node->window.node.device_count ? node->window.node.devices : node_drive(node, 0);

	node_rest(node);
	for (int queue = 0; queue < NODE_QUEUES; queue++)
		node_io(node, drive,
			IO(iops * NODE_SECONDS / NODE_QUEUES, 32 * NS_PER_S / iops, .queue = queue,
			   .owner = queue ? "/batch" : "/web"));
	return drive;
}

static void a_deep_queue_is_nothing_then_a_note_then_a_warning(void **state)
{
	struct test_node *node = *state;
	const struct busy_disk *disk;

	fill(node, 320000);
	assert_findings(node, "");
	assert_int_equal(node->diagnosis.busy_disk_count, 1);
	disk = node->diagnosis.busy_disks;
	assert_float_equal(disk->depth, 32, 0.01);
	assert_float_equal(disk->iops, 320000, 1);
	assert_in_range(disk->median_ns, 95 * US, 105 * US);
	fill(node, 2000);
	assert_findings(node, "info drive-saturated nvme0n1");
	fill(node, 1400);
	assert_findings(node, "warning drive-saturated nvme0n1");
	fill(node, 30);
	assert_findings(node, "warning drive-saturated nvme0n1");
	assert_evidence(node, "it does 30");
	assert_evidence(node, "with 32");
	assert_evidence(node, "The cgroup /batch has 75%");
	assert_null(strstr(node->diagnosis.findings.items[0].remedy, "replace"));
}

static void a_spinning_disk_may_take_longer_and_a_virtual_one_may_not(void **state)
{
	struct test_node *node = *state;
	struct disk *disk = fill(node, 160)->disk;

	disk->rotational = true;
	assert_findings(node, "info drive-saturated nvme0n1");
	fill(node, 40);
	assert_findings(node, "warning drive-saturated nvme0n1");
	fill(node, 160);
	disk->model[0] = '\0';
	assert_findings(node, "warning drive-saturated nvme0n1");
}

static void the_rate_is_flat_in_iops_in_bytes_or_not_at_all(void **state)
{
	struct test_node *node = *state;
	struct device *drive = fill(node, 300);

	node_findings(node);
	assert_evidence(node, "too few intervals to tell");
	drive->activity.rate_count = 5;
	for (int i = 0; i < 5; i++)
		drive->activity.rates[i] = (struct rate){ i ? 300 : 250, 1e6 * (i + 1), 1 };
	node_findings(node);
	assert_evidence(node, "flat at 300 IOPS, which suggests a rate limit");
	for (int i = 0; i < 5; i++)
		drive->activity.rates[i] = (struct rate){ 100 * (i + 1), 125e6, 1 };
	node_findings(node);
	assert_evidence(node, "B/s, which suggests a rate limit");
	for (int i = 0; i < 5; i++)
		drive->activity.rates[i].seconds = i * i + 1;
	node_findings(node);
	assert_evidence(node, "The rate varies");
}

static void on_a_target_the_initiator_fills_the_drive(void **state)
{
	struct test_node *node = *state;
	struct device *drive = node_drive(node, 0);

	node_io(node, drive, IO(3000, 100 * MS, .owner = "/"));
	node_row(node, STAGE_TARGET, drive, IO(3000, 100 * MS, .owner = "nqn.a", .code = 1));
	assert_findings(node, "warning drive-saturated nvme0n1");
	assert_evidence(node, "The initiator nqn.a has 100%");
}

/* The quick reads from before the cap make the old ones look like a hang, or a stall. */
static void a_cap_that_begins_during_the_span_is_not_stuck_io(void **state)
{
	struct test_node *node = *state;
	struct device *drive = fill(node, 10);
	const struct inflight inflight = { drive->disk->state.diskseq, 0, 32, 3200 * MS, true };

	node_io(node, drive, IO(100000, 100 * US));
	snapshot_add_inflight(&node->window.snapshot, inflight);
	assert_findings(node, "warning drive-saturated nvme0n1");
	node->window.snapshot.inflight[0].is_moving = false;
	assert_findings(node, "critical stuck-io nvme0n1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		NODE_TEST(a_member_is_slow_at_four_times_its_peers),
		NODE_TEST(reads_of_unwritten_blocks_make_no_other_drive_slow),
		NODE_TEST(a_tail_is_slow_at_ten_times_its_peers),
		NODE_TEST(a_narrow_majority_of_slow_writes_needs_many_samples),
		NODE_TEST(a_queue_that_gathers_at_one_of_many_saturated_drives_is_no_fault),
		NODE_TEST(a_leg_and_a_wait_in_md_are_judged_by_the_members_speed),
		NODE_TEST(a_few_slow_writes_are_a_wait_in_md_only_if_one_is_long),
		NODE_TEST(a_rebuild_hurts_when_reads_take_several_times_as_long),
		NODE_TEST(a_scheduler_and_a_hop_are_judged_by_the_drives_speed),
		NODE_TEST(a_neighbour_suffers_at_four_times_its_own_best),
		NODE_TEST(a_stall_of_under_a_second_shows_on_a_quick_drive),
		NODE_TEST(a_deep_queue_is_nothing_then_a_note_then_a_warning),
		NODE_TEST(a_spinning_disk_may_take_longer_and_a_virtual_one_may_not),
		NODE_TEST(the_rate_is_flat_in_iops_in_bytes_or_not_at_all),
		NODE_TEST(on_a_target_the_initiator_fills_the_drive),
		NODE_TEST(a_cap_that_begins_during_the_span_is_not_stuck_io),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
