// SPDX-License-Identifier: MIT
/*
 * Rows of vanished disks, which an exporter takes back only after minutes. The tracer is real, and
 * so is the loop device; a made-up sysfs lets it vanish and return.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/loop.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support.h"
#include "trace/activity.h"
#include "trace/direct_reads.h"
#include "trace/kernel.h"
#include "trace/kernel_features.h"
#include "trace/rescan_timer.h"
#include "trace/tracer.h"
#include "util/clock.h"
#include "util/file.h"

#define BLOCK_BYTES 4096

static void skip_unless_root(void)
{
	if (geteuid()) {
		print_message("# loading BPF programs needs root\n");
		skip();
	}
}

static int open_loop(void)
{
	int control = open("/dev/loop-control", O_RDWR), image = memfd_create("image", 0);
	int loop = open(path_of("/dev/loop%d", ioctl(control, LOOP_CTL_GET_FREE)).text,
			O_RDWR | O_DIRECT);
	const struct loop_config config = { .fd = (uint32_t)image,
					    .info.lo_flags = LO_FLAGS_AUTOCLEAR };

	assert_return_code(ftruncate(image, 1 << 20), 0);
	assert_return_code(flock(loop, LOCK_EX), 0); /* keeps udev from reading it */
	assert_return_code(ioctl(loop, LOOP_CONFIGURE, &config), 0);
	close(image);
	close(control);
	return loop;
}

static void show_disk(const char *root, int loop)
{
	unsigned long long diskseq = 0;

	assert_return_code(ioctl(loop, BLKGETDISKSEQ, &diskseq), 0);
	tree_write(root, "sys/block/passing/diskseq", path_of("%llu", diskseq).text);
	tree_write(root, "sys/block/passing/size", "2048");
	tree_write(root, "sys/block/passing/mq/0/nr_tags", "1024");
}

static void ignore_coverage_warning(const char *gap)
{
	(void)gap;
}

static void read_blocks(int loop, size_t count)
{
	static char blocks[2 * BLOCK_BYTES] __attribute__((aligned(BLOCK_BYTES)));

	assert_int_equal(pread(loop, blocks, count * BLOCK_BYTES, 0), count * BLOCK_BYTES);
}

static uint64_t bytes_in(const struct snapshot *snapshot)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < snapshot->row_count; i++)
		bytes += snapshot->rows[i]->histogram.bytes;
	return bytes;
}

/* Until no row is left. The bytes are always in a row or with the departed. */
static void wait_for_reclaim(struct tracer *tracer, uint64_t bytes)
{
	const struct traced_disks *traced = tracer_topology(tracer).traced;
	size_t rows = 1;

	for (int tries = 0; rows && tries < 600; tries++) {
		struct snapshot shared;
		struct error error;

		usleep(50000);
		assert_int_equal(tracer_follow(tracer, &error), 0);
		tracer_forget_gone(tracer);
		assert_int_equal(tracer_read_shared(tracer, &shared, &error), 0);
		assert_int_equal(bytes_in(&shared) + bytes_in(&traced->departed), bytes);
		rows = shared.row_count;
		snapshot_free(&shared);
	}
	assert_int_equal(rows, 0);
}

static size_t cached_rows(const struct tracer *tracer)
{
	const struct bpf_object *maps = store_object(tracer_topology(tracer).traced->store);
	static struct detail_cache cache;
	size_t count = 0;

	assert_int_equal(bpf_map_lookup_elem(bpf_object__find_map_fd_by_name(maps, "detail_cache"),
					     &(uint32_t){ 0 }, &cache),
			 0);
	for (size_t i = 0; i < G_N_ELEMENTS(cache.rows); i++)
		count += cache.rows[i] != NO_DETAIL;
	return count;
}

static void the_rows_of_a_forgotten_disk_are_used_again_and_the_totals_hold(void **root)
{
	struct selection selection = { 0 };
	struct tracer *tracer;
	struct error error;
	struct host host;
	const struct tracer_options options = { &host, &selection, BIT(STAGE_DEVICE) | BY_SIZE,
						.report_coverage_warning = ignore_coverage_warning,
						.rescan_ns = 1 };
	uint32_t rows;
	int loop;

	skip_unless_root();
	loop = open_loop();
	show_disk(*root, loop);
	assert_int_equal(host_open(&host, *root, &error), 0);
	assert_int_equal(tracer_open(&tracer, &options, &error), 0);
	for (uint64_t round = 1; round <= 2; round++) {
		show_disk(*root, loop);
		assert_int_equal(tracer_follow(tracer, &error), 0);
		/* The first makes the row, the second finds it in the index, the third in the
		 * cache. */
		for (int i = 0; i < 3; i++)
			read_blocks(loop, 1);
		read_blocks(loop, 2);
		assert_int_equal(cached_rows(tracer), 1);
		tree_remove(*root, "sys/block/passing");
		wait_for_reclaim(tracer, round * 5 * BLOCK_BYTES);
		assert_int_equal(cached_rows(tracer), 0);
		assert_int_equal(
			store_details(tracer_topology(tracer).traced->store, &rows)->rows_in_use,
			0);
		assert_int_equal(rows, FIRST_FREE_DETAIL + 2);
	}
	tracer_close(tracer);
	host_close(&host);
	close(loop);
}

static uint64_t count_in(struct tracer *tracer, uint64_t *lost)
{
	struct snapshot snapshot;
	struct error error;
	uint64_t count = 0;

	assert_int_equal(tracer_read(tracer, &snapshot, &error), 0);
	for (size_t i = 0; i < snapshot.row_count; i++)
		count += histogram_count(&snapshot.rows[i]->histogram);
	*lost = snapshot.lost[LOST_NO_ROW];
	snapshot_free(&snapshot);
	return count;
}

/* Where the reads of the made-up disk are counted. */
static struct live_histogram *histogram_of_reads(const struct tracer *tracer, uint32_t by)
{
	const struct traced_disks *traced = tracer_topology(tracer).traced;
	uint32_t count;
	union detail_row *rows = (union detail_row *)store_details(traced->store, &count);

	return by ? &rows[FIRST_FREE_DETAIL].histogram
		  : &pages_lane(traced->entries[0].pages, 0)[OP_READ].histogram;
}

static void fill_buckets(struct live_histogram *histogram)
{
	for (size_t i = 0; i < BUCKET_COUNT; i++)
		histogram->buckets[i] = UINT32_MAX;
}

static void check_full_buckets(const char *root, uint32_t by)
{
	const uint64_t full = (uint64_t)BUCKET_COUNT * UINT32_MAX;
	const int loop = open_loop();
	struct selection selection = { 0 };
	struct tracer *tracer;
	struct error error;
	struct host host;
	const struct tracer_options options = { &host, &selection, BIT(STAGE_DEVICE) | by,
						.report_coverage_warning =
							ignore_coverage_warning };
	uint64_t lost, before;

	show_disk(root, loop);
	assert_int_equal(host_open(&host, root, &error), 0);
	assert_int_equal(tracer_open(&tracer, &options, &error), 0);
	read_blocks(loop, 1);
	fill_buckets(histogram_of_reads(tracer, by));
	/* The first reading drains them. */
	assert_int_equal(count_in(tracer, &lost), full);
	read_blocks(loop, 1);
	assert_int_equal(count_in(tracer, &lost), full + 1);
	assert_int_equal(lost, 0);

	/* As if the tracer had been stopped for hours. */
	fill_buckets(histogram_of_reads(tracer, by));
	before = count_in(tracer, &lost);
	read_blocks(loop, 1);
	assert_int_equal(count_in(tracer, &lost), before + 1 - (1ULL << 32));
	assert_int_equal(lost, 1ULL << 32);
	tracer_close(tracer);
	host_close(&host);
	close(loop);
}

static void a_bucket_counts_past_32_bits_or_its_loss_is_declared(void **root)
{
	skip_unless_root();
	check_full_buckets(*root, 0);
	check_full_buckets(*root, BY_SIZE);
}

static void a_new_disk_is_found_at_once_among_endless_uevents(void **root)
{
	struct selection selection = { 0 };
	struct tracer *tracer;
	struct error error;
	struct host host;
	const struct tracer_options options = { &host, &selection, BIT(STAGE_DEVICE),
						.report_coverage_warning = ignore_coverage_warning,
						.rescan_ns = UINT64_MAX };
	const int last = 100;
	int loop;

	skip_unless_root();
	loop = open_loop();
	tree_write(*root, "sys/block/idle/diskseq", "4000000000");
	assert_int_equal(host_open(&host, *root, &error), 0);
	assert_int_equal(tracer_open(&tracer, &options, &error), 0);
	for (int event = 1; event <= last; event++) {
		if (event == last)
			show_disk(*root, loop);
		tree_write(*root, "sys/kernel/uevent_seqnum", path_of("%d", event).text);
		assert_int_equal(tracer_follow(tracer, &error), 0);
	}
	assert_non_null(host_find(&host, "passing"));
	assert_false(host_has_other_disks(&host));
	tree_write(*root, "sys/block/idle/diskseq", "4000000001");
	assert_true(host_has_other_disks(&host));
	tracer_close(tracer);
	host_close(&host);
	close(loop);
}

static void only_a_node_with_thousands_of_queues_is_rescanned_less_often(void **state)
{
	struct disk drive = { .queues.count = 128 }, *drives[240];
	struct host host = { .disks = drives };

	(void)state;
	for (size_t i = 0; i < G_N_ELEMENTS(drives); i++)
		drives[i] = &drive;
	host.disk_count = 7;
	assert_int_equal(rescan_period_ns(&host), NS_PER_S);
	host.disk_count = 24;
	assert_int_equal(rescan_period_ns(&host), 4 * NS_PER_S);
	host.disk_count = 240;
	assert_int_equal(rescan_period_ns(&host), 5 * NS_PER_S);
}

static void programs_read_directly_where_the_kernel_allows_it(void **state)
{
	(void)state;
	skip_unless_root();
	assert_int_equal(direct_reads_type() != 0,
			 kernel_features()->cast_function && !kernel_is_locked_down());
}

static void read_once_and_vanish(struct tracer *tracer, const char *root, int loop)
{
	struct error error;

	show_disk(root, loop);
	assert_int_equal(tracer_follow(tracer, &error), 0);
	read_blocks(loop, 1);
	tree_remove(root, "sys/block/passing");
	assert_int_equal(tracer_follow(tracer, &error), 0);
}

static void follow_until_rows_are_free(struct tracer *tracer)
{
	uint32_t rows;
	const volatile union detail_row *header =
		store_details(tracer_topology(tracer).traced->store, &rows);
	struct error error;

	for (int tries = 0; header->rows_in_use && tries < 600; tries++) {
		usleep(50000);
		assert_int_equal(tracer_follow(tracer, &error), 0);
	}
	assert_int_equal(header->rows_in_use, 0);
}

/* A restarted cgroup's key has both kinds of counts, and so has a key with one idle shard. */
static void a_key_with_counts_in_the_kernel_and_in_user_space_is_forgotten_as_a_whole(void **root)
{
	struct selection selection = { 0 };
	struct snapshot earlier, later, interval;
	struct tracer *tracer;
	struct error error;
	struct host host;
	const struct tracer_options options = { &host, &selection, BIT(STAGE_DEVICE) | BY_SIZE,
						.report_coverage_warning = ignore_coverage_warning,
						.rescan_ns = 1 };
	int loop;

	skip_unless_root();
	loop = open_loop();
	show_disk(*root, loop);
	assert_int_equal(host_open(&host, *root, &error), 0);
	assert_int_equal(tracer_open(&tracer, &options, &error), 0);
	read_once_and_vanish(tracer, *root, loop);
	tracer_forget_gone(tracer);
	follow_until_rows_are_free(tracer);
	read_once_and_vanish(tracer, *root, loop);

	assert_int_equal(tracer_read(tracer, &earlier, &error), 0);
	assert_int_equal(bytes_in(&earlier), 2 * BLOCK_BYTES);
	tracer_forget_gone(tracer);
	assert_int_equal(tracer_read(tracer, &later, &error), 0);
	snapshot_subtract(&interval, &later, &earlier);
	assert_int_equal(bytes_in(&interval), 0);
	wait_for_reclaim(tracer, 2ULL * BLOCK_BYTES);

	snapshot_free(&earlier);
	snapshot_free(&later);
	snapshot_free(&interval);
	tracer_close(tracer);
	host_close(&host);
	close(loop);
}

static void the_io_of_a_forgotten_cgroup_still_shows_that_its_stage_works(void **root)
{
	struct traced_disks traced = { .features = BIT(STAGE_DEVICE) | BY_CGROUP };
	struct row_key key = { .stage = STAGE_DEVICE, .device = "nvme0n1", .diskseq = 1 };
	const struct histogram one_read = { .bytes = BLOCK_BYTES, .buckets[0] = 1 };
	const struct probes probes = { 0 };
	struct details details = { 0 };
	struct snapshot counts;
	struct error error;
	struct host host;
	const struct coverage_sources sources = { &host, &traced, &probes, &details };

	skip_unless_root();
	tree_write(*root, "sys/block/passing/diskseq", "1");
	assert_int_equal(host_open(&host, *root, &error), 0);
	assert_int_equal(store_open(&traced.store, traced.features, UINT64_MAX, &error), 0);
	row_key_forget_name(&key, BY_CGROUP);
	snapshot_add(&details.forgotten, &key, BY_EVERYTHING, &one_read);

	assert_int_equal(activity_read_counts(&sources, &counts), 0);
	assert_int_equal(bytes_in(&counts), BLOCK_BYTES);

	snapshot_free(&counts);
	details_free(&details);
	store_close(traced.store);
	host_close(&host);
}

/* Does what bpf/errors.bpf.c does at a reset of nvme5, in a store that has no other row. */
static void count_reset(const struct store *store)
{
	uint32_t count;
	union detail_row *rows = (union detail_row *)store_details(store, &count);

	rows[0].rows_taken = rows[0].rows_in_use = 1;
	rows[FIRST_FREE_DETAIL].key = (struct detail_key){
		.stage = SERIES_RESET, .op = OP_OTHER, .queue = ANY_QUEUE, .code = 5
	};
	rows[FIRST_FREE_DETAIL].histogram.buckets[0]++;
}

static void a_controller_that_was_reset_before_it_was_selected_has_its_later_resets_counted(
	void **root)
{
	struct disk disk = { .controller = "nvme5" };
	struct traced_disk spare = { .disk = &disk, .trace_state = TRACE_STATE_IGNORED };
	struct selection selection = { 0 };
	struct traced_disks traced = { .selection = &selection,
				       .features = BIT(FEATURE_ERRORS),
				       .entries = &spare,
				       .count = 1 };
	struct details details = { 0 };
	struct snapshot counts = { 0 };
	struct error error;
	struct host host;

	skip_unless_root();
	tree_write(*root, "sys/block/passing/diskseq", "1");
	assert_int_equal(host_open(&host, *root, &error), 0);
	assert_int_equal(store_open(&traced.store, traced.features, UINT64_MAX, &error), 0);
	strings_add(&selection.names, "md0");
	count_reset(traced.store);
	details_name_new(&details, &host, &traced);
	/* It takes two checks to find a row idle. */
	for (int check = 0; check < 2; check++) {
		details.reclaimed_ns = 0;
		assert_int_equal(details_reclaim(&details, &host, &traced), 0);
	}

	spare.trace_state = TRACE_STATE_TRACED;
	count_reset(traced.store);
	details_name_new(&details, &host, &traced);
	details_read(&details, &traced, BY_EVERYTHING, &counts);
	assert_int_equal(counts.row_count, 1);
	assert_int_equal(histogram_count(&counts.rows[0]->histogram), 1);

	snapshot_free(&counts);
	details_free(&details);
	strings_free(&selection.names);
	store_close(traced.store);
	host_close(&host);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			the_rows_of_a_forgotten_disk_are_used_again_and_the_totals_hold, tree_setup,
			tree_teardown),
		cmocka_unit_test_setup_teardown(a_new_disk_is_found_at_once_among_endless_uevents,
						tree_setup, tree_teardown),
		cmocka_unit_test_setup_teardown(
			a_bucket_counts_past_32_bits_or_its_loss_is_declared, tree_setup,
			tree_teardown),
		cmocka_unit_test(only_a_node_with_thousands_of_queues_is_rescanned_less_often),
		cmocka_unit_test(programs_read_directly_where_the_kernel_allows_it),
		cmocka_unit_test_setup_teardown(
			a_key_with_counts_in_the_kernel_and_in_user_space_is_forgotten_as_a_whole,
			tree_setup, tree_teardown),
		cmocka_unit_test_setup_teardown(
			the_io_of_a_forgotten_cgroup_still_shows_that_its_stage_works, tree_setup,
			tree_teardown),
		cmocka_unit_test_setup_teardown(
			a_controller_that_was_reset_before_it_was_selected_has_its_later_resets_counted,
			tree_setup, tree_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
