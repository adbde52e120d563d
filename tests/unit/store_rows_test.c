// SPDX-License-Identifier: MIT
/* Reclaiming rows and checking coverage. The maps are real, and the tests write them in place of
 * the BPF programs. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <unistd.h>

#include "bpf/submit.h"
#include "support.h"
#include "trace/coverage.h"
#include "util/file.h"

#define GONE_DISKSEQ 99

struct fixture {
	struct host host;
	struct selection selection;
	struct traced_disks traced;
	struct details details;
	union detail_row *rows;
};

static void fixture_open(struct fixture *fixture, const char *root, uint32_t features)
{
	struct error error;
	uint32_t count;

	if (geteuid()) {
		print_message("# creating BPF maps needs root\n");
		skip();
	}
	*fixture = (struct fixture){ .traced = { .selection = &fixture->selection,
						 .features = features } };
	tree_write(root, "sys/block/other/diskseq", "1");
	assert_int_equal(host_open(&fixture->host, root, &error), 0);
	assert_int_equal(store_open(&fixture->traced.store, features, UINT64_MAX, &error), 0);
	fixture->rows = (union detail_row *)store_details(fixture->traced.store, &count);
}

static void fixture_close(struct fixture *fixture)
{
	details_free(&fixture->details);
	store_close(fixture->traced.store);
	host_close(&fixture->host);
}

static int map_fd(const struct fixture *fixture, const char *name)
{
	return bpf_object__find_map_fd_by_name(store_object(fixture->traced.store), name);
}

/* Does what add_detail() does, except that a row that loses the race is not queued as free. */
static uint32_t add_row(struct fixture *fixture, enum stage stage, uint32_t diskseq)
{
	const struct detail_key key = { .diskseq = diskseq,
					.stage = (__u8)stage,
					.queue = ANY_QUEUE };
	uint32_t row = FIRST_FREE_DETAIL + (uint32_t)fixture->rows[0].rows_taken++;

	fixture->rows[row].key = key;
	if (!bpf_map_update_elem(map_fd(fixture, "detail_index"), &key, &row, BPF_NOEXIST))
		fixture->rows[0].rows_in_use++;
	return row;
}

/* It takes two checks to find a row idle. */
static void reclaim(struct fixture *fixture)
{
	for (int check = 0; check < 2; check++) {
		details_name_new(&fixture->details, &fixture->host, &fixture->traced);
		fixture->details.reclaimed_ns = 0;
		assert_int_equal(
			details_reclaim(&fixture->details, &fixture->host, &fixture->traced), 0);
	}
}

static void a_row_that_cannot_be_removed_from_the_index_is_not_freed(void **root)
{
	struct fixture fixture;

	fixture_open(&fixture, *root, BIT(STAGE_DEVICE) | BY_SIZE);
	fixture.rows[add_row(&fixture, STAGE_DEVICE, GONE_DISKSEQ)].histogram.buckets[0]++;
	assert_int_equal(bpf_map_freeze(map_fd(&fixture, "detail_index")), 0);
	reclaim(&fixture);
	assert_int_equal(fixture.rows[0].rows_in_use, 1);
	fixture_close(&fixture);
}

static void a_submit_row_is_freed_only_when_no_call_holds_it(void **root)
{
	const uint32_t last_set = BIT(CALL_SET_BITS) - 1;
	struct call_set set = { .tasks[SET_WAYS - 1] = 1 };
	struct fixture fixture;
	uint32_t row;

	fixture_open(&fixture, *root, BIT(STAGE_SUBMIT) | BY_SIZE);
	row = add_row(&fixture, STAGE_SUBMIT, GONE_DISKSEQ);
	fixture.rows[row].histogram.buckets[0]++;
	set.calls[SET_WAYS - 1].groups[0] = (struct call_group){ .page = 1, .commands = 1 };
	set.calls[SET_WAYS - 1].groups[1] =
		(struct call_group){ .page = row | CALL_PAGE_IS_DETAIL, .commands = 1 };
	assert_int_equal(bpf_map_update_elem(map_fd(&fixture, "calls"), &last_set, &set, BPF_ANY),
			 0);
	reclaim(&fixture);
	usleep(2100000); /* longer than the time between reclaims */
	reclaim(&fixture);
	assert_int_equal(fixture.rows[0].rows_in_use, 1);

	/* The call returns. Its groups stay in the map. */
	fixture.rows[row].histogram.buckets[0]++;
	set.tasks[SET_WAYS - 1] = 0;
	assert_int_equal(bpf_map_update_elem(map_fd(&fixture, "calls"), &last_set, &set, BPF_ANY),
			 0);
	reclaim(&fixture);
	assert_int_equal(fixture.rows[0].rows_in_use, 0);
	assert_int_equal(histogram_count(&fixture.details.kept.rows[0]->histogram), 2);
	fixture_close(&fixture);
}

static void a_row_that_never_had_a_sample_is_freed_once_and_not_reported(void **root)
{
	struct fixture fixture;

	fixture_open(&fixture, *root, BIT(STAGE_SUBMIT) | BY_SIZE);
	add_row(&fixture, STAGE_SUBMIT, GONE_DISKSEQ);
	/* This one lost the race for the key, and so is free already. */
	add_row(&fixture, STAGE_SUBMIT, GONE_DISKSEQ);
	reclaim(&fixture);
	reclaim(&fixture);
	assert_int_equal(fixture.rows[0].rows_in_use, 0);
	assert_int_equal(fixture.details.kept.row_count, 0);
	fixture_close(&fixture);
}

/* Stands for an attached hook, where nothing looks inside it. */
static struct hook *any_hook(void)
{
	static uint64_t unused;

	return (struct hook *)&unused;
}

/* Returns the features that have a warning. */
static uint32_t check_coverage(struct fixture *fixture, struct coverage *coverage,
			       const struct probes *probes, const struct snapshot *counts)
{
	const struct coverage_sources sources = { &fixture->host, &fixture->traced, probes,
						  &fixture->details };

	assert_true(coverage_check(coverage, &sources, counts) >= 0);
	return coverage_unmatched(coverage);
}

static void a_target_row_that_was_freed_still_shows_that_the_stage_works(void **root)
{
	const struct probes probes = { .hooks[HOOK_TARGET] = any_hook() };
	const struct snapshot none = { 0 };
	struct coverage coverage = { .target.state = MATCH_MISSING };
	struct fixture fixture;

	fixture_open(&fixture, *root, BIT(STAGE_TARGET));
	assert_int_equal(check_coverage(&fixture, &coverage, &probes, &none), BIT(STAGE_TARGET));
	fixture.rows[add_row(&fixture, STAGE_TARGET, GONE_DISKSEQ)].histogram.buckets[0]++;
	reclaim(&fixture);
	assert_int_equal(fixture.rows[0].rows_in_use, 0);
	assert_int_equal(check_coverage(&fixture, &coverage, &probes, &none), 0);
	coverage_free(&coverage);
	fixture_close(&fixture);
}

/* What happens on a PCIe drive between two checks. Only `device` can match any of it. */
struct interval {
	unsigned completed;	/* in the drive's stat file */
	unsigned timed, failed; /* reads in `device`, and how many of those had an error */
	unsigned not_issued;	/* on the whole node */
};

static void write_stat(const char *root, unsigned reads)
{
	tree_write(root, "sys/block/nvme0n1/stat",
		   path_of("%u 0 0 0 0 0 0 0 0 0 0 0 0 0 0", reads).text);
}

static void set_not_issued(const struct fixture *fixture, uint64_t count)
{
	g_autofree uint64_t *per_cpu = g_new0(uint64_t, (size_t)libbpf_num_possible_cpus());
	const uint32_t reason = LOST_NOT_ISSUED;

	per_cpu[0] = count;
	assert_int_equal(bpf_map_update_elem(map_fd(fixture, "lost"), &reason, per_cpu, BPF_ANY),
			 0);
}

static uint32_t unmatched_after(const char *root, uint32_t features, const struct probes *probes,
				struct interval interval)
{
	struct disk disk = { .name = "nvme0n1",
			     .device = "nvme0n1",
			     .transport = "pcie",
			     .state = { .diskseq = 2, .iostats = true } };
	struct traced_disk entry = { .disk = &disk, .trace_state = TRACE_STATE_TRACED };
	const struct row_key key = { .stage = STAGE_DEVICE, .op = OP_READ, .diskseq = 2 };
	const struct histogram reads = { .errors = interval.failed, .buckets[0] = interval.timed };
	struct coverage coverage = { 0 };
	struct snapshot counts = { 0 };
	struct fixture fixture;
	uint32_t unmatched;

	fixture_open(&fixture, root, features);
	fixture.traced.entries = &entry;
	fixture.traced.count = 1;
	write_stat(root, 1000);
	assert_int_equal(check_coverage(&fixture, &coverage, probes, &counts), 0);

	write_stat(root, 1000 + interval.completed);
	set_not_issued(&fixture, interval.not_issued);
	if (interval.timed)
		snapshot_add(&counts, &key, BY_EVERYTHING, &reads);
	unmatched = check_coverage(&fixture, &coverage, probes, &counts);

	snapshot_free(&counts);
	coverage_free(&coverage);
	fixture_close(&fixture);
	return unmatched;
}

static uint32_t unmatched_without(const char *root, enum hook_id failed)
{
	struct probes probes = { .hooks = { [HOOK_SUBMIT_PCIE] = any_hook(),
					    [HOOK_SUBMIT_RDMA] = any_hook(),
					    [HOOK_ERRORS] = any_hook(),
					    [HOOK_RESETS] = any_hook() } };

	probes.hooks[failed] = NULL;
	error_set_text(&probes.failures[failed], "cannot attach");
	return unmatched_after(root, BIT(STAGE_SUBMIT) | BIT(FEATURE_ERRORS), &probes,
			       (struct interval){ .completed = 100, .timed = 100, .failed = 10 });
}

static void a_failed_hook_stops_only_the_checks_that_depend_on_it(void **root)
{
	const uint32_t both = BIT(STAGE_SUBMIT) | BIT(FEATURE_ERRORS);

	assert_int_equal(unmatched_without(*root, HOOK_SUBMIT_RDMA), both);
	assert_int_equal(unmatched_without(*root, HOOK_RESETS), both);
	assert_int_equal(unmatched_without(*root, HOOK_TIMEOUT_PCIE), both);
	assert_int_equal(unmatched_without(*root, HOOK_SUBMIT_PCIE), BIT(FEATURE_ERRORS));
	assert_int_equal(unmatched_without(*root, HOOK_ERRORS), BIT(STAGE_SUBMIT));
}

static void a_dead_controller_gives_no_warning_and_hides_none_on_a_drive_that_works(void **root)
{
	const struct probes probes = {
		.hooks = { [HOOK_BLOCK] = any_hook(), [HOOK_SUBMIT_PCIE] = any_hook() }
	};
	const uint32_t silent = BIT(STAGE_QUEUE) | BIT(STAGE_SUBMIT);
	const uint32_t features = silent | BIT(STAGE_DEVICE);
	const struct interval dead = { .completed = 5000, .not_issued = 5000 };
	const struct interval idle = { .not_issued = 5000 };
	const struct interval working = { .completed = 100, .timed = 100, .not_issued = 5000 };

	assert_int_equal(unmatched_after(*root, features, &probes, dead), 0);
	assert_int_equal(unmatched_after(*root, features, &probes, idle), 0);
	assert_int_equal(unmatched_after(*root, features, &probes, working), silent);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			a_row_that_cannot_be_removed_from_the_index_is_not_freed, tree_setup,
			tree_teardown),
		cmocka_unit_test_setup_teardown(a_submit_row_is_freed_only_when_no_call_holds_it,
						tree_setup, tree_teardown),
		cmocka_unit_test_setup_teardown(
			a_row_that_never_had_a_sample_is_freed_once_and_not_reported, tree_setup,
			tree_teardown),
		cmocka_unit_test_setup_teardown(
			a_target_row_that_was_freed_still_shows_that_the_stage_works, tree_setup,
			tree_teardown),
		cmocka_unit_test_setup_teardown(
			a_failed_hook_stops_only_the_checks_that_depend_on_it, tree_setup,
			tree_teardown),
		cmocka_unit_test_setup_teardown(
			a_dead_controller_gives_no_warning_and_hides_none_on_a_drive_that_works,
			tree_setup, tree_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
