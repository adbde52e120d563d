// SPDX-License-Identifier: MIT
/* The rules about arrays, queues, CPUs, tenants and the filter, and how a diagnosis is shown. */
#include <stdio.h>
#include <stdlib.h>

#include "checks/print_diagnosis.h"
#include "checks/wording.h"
#include "support.h"
#include "sys/cpus.h"
#include "test_node.h"
#include "util/array_size.h"

#define WRITES 1000

/* md0 mirrors nvme0n1, which writes in 100 us, and nvme1n1, which is always last. */
static struct device *mirror(struct test_node *node, uint64_t second_ns, uint64_t wait_ns)
{
	struct device *array;

	node_io(node, node_drive(node, 0), IO(WRITES, 100 * US, .op = OP_WRITE));
	node_io(node, node_drive(node, 1), IO(WRITES, second_ns, .op = OP_WRITE));
	array = node_array(node, "raid1");
	node_io(node, array, IO(WRITES, wait_ns + second_ns, .op = OP_WRITE));
	node_row(node, SERIES_MD_WAIT, array, IO(WRITES, wait_ns, .op = OP_WRITE));
	node_row(node, SERIES_MEMBER_WRITE, array, IO(WRITES, 0, .owner = "nvme0n1"));
	node_row(node, SERIES_MEMBER_WRITE, array, IO(WRITES, 0, .owner = "nvme1n1"));
	node_row(node, SERIES_MEMBER_LAST, array,
		 IO(WRITES, second_ns - 100 * US, .owner = "nvme1n1"));
	return array;
}

static void somebody_is_always_last(void **state)
{
	struct test_node *node = *state;

	mirror(node, 150 * US, 10 * US);
	assert_findings(node, "");
}

static void a_member_that_is_only_sent_its_copy_last_is_not_slow(void **state)
{
	struct test_node *node = *state;
	struct device *array = mirror(node, 120 * US, 10 * US);

	node_io(node, array, IO(9ULL * WRITES, MS, .op = OP_WRITE));
	node_row(node, SERIES_MEMBER_WRITE, array, IO(9ULL * WRITES, 0, .owner = "nvme0n1"));
	node_row(node, SERIES_MEMBER_WRITE, array, IO(9ULL * WRITES, 0, .owner = "nvme1n1"));
	node_row(node, SERIES_MEMBER_LAST, array, IO(9ULL * WRITES, 800 * US, .owner = "nvme1n1"));
	assert_findings(node, "");
}

static void a_slow_leg_is_one_finding_and_a_bad_drive_only_among_its_like(void **state)
{
	struct test_node *node = *state;
	struct disk *mirror_lag;

	mirror(node, 5 * MS, 10 * US);
	assert_findings(node, "warning slow-drive nvme1n1");
	assert_evidence(
		node,
		"because of nvme1n1 (serial S1): it finished last on 100% of its 1000 mirrored");
	mirror_lag = node->window.node.devices[1].disk;
	text_copy(mirror_lag->model, sizeof(mirror_lag->model), "Older");
	assert_findings(node, "warning slow-mirror-leg nvme1n1");
}

static void a_wait_in_md_is_blamed_on_a_resync_if_one_runs(void **state)
{
	struct test_node *node = *state;
	struct device *array = mirror(node, 150 * US, 8 * MS);

	assert_findings(node, "warning md-wait md0");
	WRITE(array->activity.sync_action, "check");
	assert_findings(node, "warning resync-running md0");
}

static void a_resync_that_costs_little_is_a_note(void **state)
{
	struct test_node *node = *state;

	mirror(node, 150 * US, 10 * US);
	node_io(node, &node->window.node.devices[0],
		IO(5000, 200 * US, .kib = 64, .is_background = true));
	assert_findings(node, "info resync-running md0");
	assert_int_equal(node->diagnosis.outcome, OUTCOME_NOTHING_WRONG);
}

static void without_the_mirror_collector_md_is_only_suspected(void **state)
{
	struct test_node *node = *state;

	mirror(node, 150 * US, 8 * MS);
	node->window.measured &= ~BIT(FEATURE_MIRROR);
	assert_findings(node, "info md-wait md0");
	assert_string_equal(node_unchecked(node),
			    "slow-mirror-leg: collector mirror was not measured");
}

static void a_degraded_array_is_critical_until_it_is_being_rebuilt(void **state)
{
	struct test_node *node = *state;
	struct device *array = mirror(node, 150 * US, 10 * US);
	struct array_health *health = &node->window.node.arrays.items[0].health;

	health->members[1].role = MEMBER_FAULTY;
	assert_findings(node, "critical array-degraded md0");
	assert_evidence(node,
			"1 of its 2 members is missing or not in sync. nvme1n1 (serial S1) has");
	health->members[1].role = MEMBER_REBUILDING;
	health->is_syncing = true;
	health->sync_total_bytes = 1 << 20;
	WRITE(health->sync_action, "recover");
	WRITE(array->activity.sync_action, "recover");
	assert_findings(node, "warning array-degraded md0; info resync-running md0");
}

static void a_slow_drive_with_the_last_copy_is_not_to_be_pulled(void **state)
{
	struct test_node *node = *state;
	const char *remedy;

	node_io(node, node_drive(node, 0), IO(1000, 30 * MS));
	node_io(node, node_drive(node, 1), IO(1000, 100 * US));
	node_array(node, "raid1");
	assert_findings(node, "warning slow-drive nvme0n1");
	assert_null(strstr(node->diagnosis.findings.items[0].remedy, "Do not pull"));
	node->window.node.arrays.items[0].health.members[1].is_unreachable = true;
	assert_findings(node, "critical array-degraded md0; warning slow-drive nvme0n1");
	remedy = node->diagnosis.findings.items[1].remedy;
	assert_contains(remedy, "Do not pull, reseat or fail it now: md0 has no other copy");
}

static void a_drive_that_was_not_traced_is_not_counted_as_sound(void **state)
{
	struct test_node *node = *state;

	node_io(node, node_drive(node, 0), IO(1000, 100 * US));
	node_drive(node, 1)->trace_state = TRACE_STATE_REFUSED;
	assert_findings(node, "");
	assert_int_equal(node->diagnosis.drive_count, 1);
	assert_contains(node_unchecked(node), "stuck-io: it was not traced");
	assert_string_equal(node->diagnosis.unchecked[0].subjects.items[0], "nvme1n1");
	assert_int_equal(node->diagnosis.outcome, OUTCOME_TOO_FEW_SAMPLES);
}

static void there_is_no_all_clear_if_one_io_in_100_was_not_timed(void **state)
{
	static const enum lost reasons[] = { LOST_NO_SLOT, LOST_RECURSION, LOST_NO_COMPLETION };
	struct test_node *node = *state;

	node_io(node, node_drive(node, 0), IO(9900, 100 * US));
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++) {
		uint64_t *lost = &node->window.snapshot.lost[reasons[i]];

		*lost = 50;
		assert_findings(node, "");
		assert_int_equal(node->diagnosis.outcome, OUTCOME_NOTHING_WRONG);
		*lost = 100;
		assert_findings(node, "");
		assert_int_equal(node->diagnosis.outcome, OUTCOME_TOO_FEW_SAMPLES);
		assert_contains(node->diagnosis.no_verdict_reason, "100 I/Os");
		*lost = 0;
	}
}

static void a_wait_before_the_issue_is_the_schedulers_if_there_is_one(void **state)
{
	struct test_node *node = *state;
	struct device *drive = node_drive(node, 0);

	node_io(node, drive, IO(1000, 100 * US));
	node_row(node, STAGE_QUEUE, drive, IO(1000, 5 * MS));
	assert_findings(node, "");
	text_copy(drive->disk->state.scheduler, sizeof(drive->disk->state.scheduler), "bfq");
	assert_findings(node, "warning scheduler-wait nvme0n1");
	drive->disk->rotational = true;
	assert_findings(node, "info scheduler-wait nvme0n1");
}

static void a_full_queue_is_a_problem_if_it_is_short(void **state)
{
	struct test_node *node = *state;
	struct device *drive = node_drive(node, 0);

	for (int queue = 0; queue < NODE_QUEUES; queue++)
		node_io(node, drive, IO(780000, 100 * US, .queue = queue));
	drive->disk->state.requests = 16;
	assert_findings(node, "");
	drive->disk->state.requests = 8;
	assert_findings(node, "warning tag-wait nvme0n1");

	drive->disk->state.requests = 0;
	node_io(node, drive, IO(5000000, 2 * MS, .queue = 3));
	assert_contains(node_findings(node), "info tag-wait nvme0n1");
	assert_evidence(node, "queue 3 uses 98% of its 1023 tags");
}

static void under_a_scheduler_waiting_requests_hold_tags_too(void **state)
{
	struct test_node *node = *state;
	struct device *drive = node_drive(node, 0);

	text_copy(drive->disk->state.scheduler, sizeof(drive->disk->state.scheduler), "kyber");
	drive->disk->state.requests = 4;
	node_io(node, drive, IO(200000, 100 * US, .queue = 2));
	node_row(node, STAGE_QUEUE, drive, IO(200000, 90 * US, .queue = 1));
	assert_findings(node, "");
	node_row(node, STAGE_QUEUE, drive, IO(200000, 90 * US, .queue = 2));
	assert_findings(node, "warning tag-wait nvme0n1");
}

static void one_queue_is_a_problem_only_if_threads_crowd_its_cpu(void **state)
{
	struct test_node *node = *state;
	struct cpu_share *cpus = node->window.activity.cpus;

	node_io(node, node_drive(node, 0), IO(800000, 100 * US, .queue = 2));
	assert_findings(node, "info hot-queue nvme0n1");
	cpus[2] = (struct cpu_share){ true, 1, 3 };
	assert_findings(node, "warning hot-queue nvme0n1");
	assert_evidence(node, "from CPU 2: queue 2 of nvme0n1, which has 4 queues, carries 100%");
	cpus[0].busy = cpus[1].busy = cpus[3].busy = 0.9;
	assert_findings(node, "info hot-queue nvme0n1");
}

static void a_saturated_submitter_needs_idle_drives(void **state)
{
	struct test_node *node = *state;
	struct device *drive = node_drive(node, 0);

	node_io(node, drive, IO(10000, 100 * US, .queue = 1));
	node->window.activity.cpus[0].busy = 1;
	assert_findings(node, "");
	node->window.activity.cpus[1].busy = 0.97;
	assert_findings(node, "info saturated-submitter nvme0n1");
	node_io(node, drive, IO(100000, 100 * US, .queue = 1));
	assert_findings(node, "");
}

static void remote_completions_are_a_problem_only_if_the_hop_is_long(void **state)
{
	struct test_node *node = *state;
	struct device *drive = node_drive(node, 0);

	node_io(node, drive, IO(1000, 200 * US, .remote = 400));
	node_row(node, STAGE_COMPLETE, drive, IO(100, 2 * US));
	assert_findings(node, "");
	node->window.snapshot.cpu.paths[PATH_INTERRUPT].commands = 1000;
	node->window.snapshot.cpu.reaped_remotely = 900;
	assert_findings(node, "info remote-completions nvme0n1");
	node_io(node, drive, IO(1000, 200 * US, .remote = 1000));
	node_row(node, STAGE_COMPLETE, drive, IO(1900, 150 * US));
	assert_findings(node, "warning remote-completions nvme0n1");
	assert_evidence(node, "completes 70% of its I/O on a different CPU");
}

static void a_cgroup_is_noisy_only_if_another_suffers(void **state)
{
	struct test_node *node = *state;
	struct device *drive = node_drive(node, 0);

	node_io(node, drive, IO(100000, 5 * MS, .owner = "/backup"));
	node_io(node, drive, IO(1000, 5 * MS, .op = OP_WRITE, .owner = "/"));
	node_io(node, drive, IO(1000, 200 * US, .owner = "/quick"));
	assert_null(strstr(node_findings(node), "warning"));
	node_io(node, drive, IO(1000, 5 * MS, .owner = "/db"));
	assert_findings(node, "warning noisy-cgroup /backup");
	assert_evidence(node, "The median latency of /db's 1000 I/Os is");
	node_io(node, drive, IO(50000, 5 * MS, .owner = "/db"));
	assert_null(strstr(node_findings(node), "warning"));
}

static void initiators_compete_across_the_namespaces_of_one_disk(void **state)
{
	struct test_node *node = *state;
	struct device *drive = node_drive(node, 0);

	node_row(node, STAGE_TARGET, drive, IO(100000, 5 * MS, .owner = "nqn.a", .code = 1));
	node_row(node, STAGE_TARGET, drive, IO(1000, 5 * MS, .owner = "nqn.b", .code = 2));
	assert_findings(node, "warning noisy-initiator nqn.a");
}

static void a_refused_initiator_is_as_bad_as_what_happens_to_it(void **state)
{
	struct test_node *node = *state;
	struct filter_activity *filter = &node->window.activity.filter;
	struct error error;

	filter->peers = calloc(1, sizeof(*filter->peers));
	filter->peer_count = 1;
	assert_int_equal(address_parse("2001:db8::7", &filter->peers->address, &error), 0);
	filter->peers->frames = 12;
	assert_findings(node, "info filter-drops-initiator 2001:db8::7");
	filter->enforces = true;
	assert_findings(node, "warning filter-drops-initiator 2001:db8::7");
	filter->peers->is_connected = true;
	assert_findings(node, "critical filter-drops-initiator 2001:db8::7");
}

static void text_is_wrapped_and_a_name_cannot_become_a_command(void **state)
{
	struct test_node *node = *state;
	struct device *drive = node_drive(node, 0);
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	text_copy(drive->disk->controller, sizeof(drive->disk->controller), "a'; reboot");
	node_io(node, drive, IO(500, 20 * MS));
	node->window.snapshot.lost[LOST_NO_SLOT] = 3;
	assert_findings(node, "warning slow-drive nvme0n1");
	diagnosis_print_text(stream, &node->diagnosis, 64);
	fclose(stream);
	assert_contains(
		text,
		"1 problem: 500 I/Os on 1 drive in 10.0s\n\n1. warning: slow-drive nvme0n1\n");
	assert_contains(text, "\n   next: nvme smart-log /dev/'a'\\''; reboot'\n");
	assert_contains(text, "\nnot measured: 3 no_slot");
	for (const char *line = text; *line; line += strcspn(line, "\n") + 1)
		assert_in_range(strcspn(line, "\n"), 0, 63);
	free(text);
}

static void cpu_times_are_read_by_number_with_or_without_schedstat(void **root)
{
	struct cpu_times times;
	struct error error;
	struct host host;

	tree_write(*root, "sys/block/.keep", "");
	tree_write(*root, "proc/stat",
		   "cpu  9 9 9 9 9 9 9 9 0 0\ncpu0 1 1 1 100 20 1 1 3 0 0\n"
		   "cpu2 1 1 1 7 0 1 1 0 0 0\nintr 5 0 0\n");
	assert_int_equal(host_open(&host, *root, &error), 0);
	assert_int_equal(cpu_times_read(&host, &times), 0);
	assert_int_equal(times.count, 3);
	assert_int_equal(times.items[0].unused_ns, 1230 * MS);
	assert_true(!times.items[1].is_online && times.items[2].is_online);
	cpu_times_free(&times);

	tree_write(
		*root, "proc/schedstat",
		"version 15\ncpu0 0 0 0 0 0 0 11 22 33\ndomain0 3 0\ncpu2 0 0 0 0 0 0 44 55 66\n");
	assert_int_equal(cpu_times_read(&host, &times), 0);
	assert_int_equal(times.items[2].waiting_ns, 55);
	cpu_times_free(&times);
	host_close(&host);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		NODE_TEST(somebody_is_always_last),
		NODE_TEST(a_member_that_is_only_sent_its_copy_last_is_not_slow),
		NODE_TEST(a_slow_leg_is_one_finding_and_a_bad_drive_only_among_its_like),
		NODE_TEST(a_wait_in_md_is_blamed_on_a_resync_if_one_runs),
		NODE_TEST(a_resync_that_costs_little_is_a_note),
		NODE_TEST(without_the_mirror_collector_md_is_only_suspected),
		NODE_TEST(a_degraded_array_is_critical_until_it_is_being_rebuilt),
		NODE_TEST(a_drive_that_was_not_traced_is_not_counted_as_sound),
		NODE_TEST(there_is_no_all_clear_if_one_io_in_100_was_not_timed),
		NODE_TEST(a_slow_drive_with_the_last_copy_is_not_to_be_pulled),
		NODE_TEST(a_wait_before_the_issue_is_the_schedulers_if_there_is_one),
		NODE_TEST(a_full_queue_is_a_problem_if_it_is_short),
		NODE_TEST(under_a_scheduler_waiting_requests_hold_tags_too),
		NODE_TEST(one_queue_is_a_problem_only_if_threads_crowd_its_cpu),
		NODE_TEST(a_saturated_submitter_needs_idle_drives),
		NODE_TEST(remote_completions_are_a_problem_only_if_the_hop_is_long),
		NODE_TEST(a_cgroup_is_noisy_only_if_another_suffers),
		NODE_TEST(initiators_compete_across_the_namespaces_of_one_disk),
		NODE_TEST(a_refused_initiator_is_as_bad_as_what_happens_to_it),
		NODE_TEST(text_is_wrapped_and_a_name_cannot_become_a_command),
		cmocka_unit_test_setup_teardown(
			cpu_times_are_read_by_number_with_or_without_schedstat, tree_setup,
			tree_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
