// SPDX-License-Identifier: MIT
/* Joining the layers' records, on a file system on dm on a mirror of two drives. */
#include "model/explain.h"

#include <stdio.h>

#include "model/operation_log.h"
#include "support.h"
#include "util/array_size.h"
#include "util/clock.h"

#define FAST DEVICE_NUMBER(259, 0)
#define SLOW DEVICE_NUMBER(259, 1)
#define ARRAY DEVICE_NUMBER(9, 0)
#define VOLUME DEVICE_NUMBER(253, 0)
#define KEY 0x1000
#define PID 4711
/* Milliseconds from the operation's start. */
#define AT(ms) (1000 * NS_PER_S + (uint64_t)(ms)*NS_PER_MS)
#define STACK(...)                                      \
	sleep_stack_of((const char *[]){ __VA_ARGS__ }, \
		       ARRAY_SIZE(((const char *[]){ __VA_ARGS__ })))

static void name_cgroup(void *context, uint64_t id, char path[CULPRIT_SIZE],
			char name[CGROUP_NAME_SIZE])
{
	(void)context;
	snprintf(path, CULPRIT_SIZE, "/group%u", (unsigned int)id);
	name[0] = '\0';
}

static void name_process(void *context, uint32_t pid, char *name, size_t size)
{
	(void)context;
	snprintf(name, size, "process%u", pid);
}

static uint64_t oldest_issue_ns(void *context, const struct stacked_device *drive)
{
	(void)context;
	return drive->number == SLOW ? AT(1) : 0;
}

static void add_device(struct block_stack *stack, uint32_t number, enum layer layer,
		       const char *label, const uint32_t *members, size_t count)
{
	struct stacked_device *device = &stack->devices[stack->device_count++];

	*device = (struct stacked_device){ number,
					   number,
					   stack->device_count,
					   layer,
					   .has_requests = layer == LAYER_DRIVE,
					   .is_mirror = layer == LAYER_ARRAY,
					   .members = g_memdup2(members, count * sizeof(*members)),
					   .member_count = count };
	WRITE(device->name, "%s", label);
	WRITE(device->label, "%s", label);
}

static int setup(void **state)
{
	struct evidence *evidence = g_new0(struct evidence, 1);
	struct block_stack *stack = &evidence->stack;

	evidence_init(evidence);
	evidence->floor_ns = NS_PER_MS / 2;
	evidence->sees_request_ends = true;
	evidence->lookups =
		(struct evidence_lookups){ name_cgroup, name_process, oldest_issue_ns, NULL };
	stack->devices = g_new(struct stacked_device, 4);
	add_device(stack, FAST, LAYER_DRIVE, "nvme0n1", NULL, 0);
	add_device(stack, SLOW, LAYER_DRIVE, "nvme1n1", NULL, 0);
	add_device(stack, ARRAY, LAYER_ARRAY, "md0", (uint32_t[]){ FAST, SLOW }, 2);
	add_device(stack, VOLUME, LAYER_VOLUME, "vol", (uint32_t[]){ ARRAY }, 1);
	stack->mounts = g_new(struct mounted_device, 1);
	stack->mounts[stack->mount_count++] =
		(struct mounted_device){ VOLUME, 0, g_strdup("/"), g_strdup("/data") };
	*state = evidence;
	return 0;
}

static int teardown(void **state)
{
	evidence_free(*state);
	g_free(*state);
	return 0;
}

static struct operation_record record_of(enum operation_kind kind,
					 enum operation_interface interface, unsigned int ms)
{
	return (struct operation_record){ .device = VOLUME,
					  .key = KEY,
					  .start_ns = AT(0),
					  .end_ns = AT(ms),
					  .off_cpu_ns = ms * NS_PER_MS,
					  .cgroup = 2,
					  .process = { PID, "postgres" },
					  .kind = (__u8)kind,
					  .interface = (__u8)interface,
					  .path = { true, 9, "0001\0wal" } };
}

static struct bio_record write_at(uint32_t device, uint32_t from_device, unsigned int from_ms,
				  unsigned int to_ms)
{
	return (struct bio_record){ .op = OP_WRITE,
				    .queued_ns = AT(from_ms),
				    .sector = 8,
				    .device = device,
				    .bytes = 4096,
				    .from_sector = 8,
				    .from_device = from_device,
				    .issued_ns = device == SLOW || device == FAST ? AT(from_ms) : 0,
				    .end_ns = AT(to_ms) };
}

/* From `from_ms` to 210 ms, nearly all of it in the slow drive. */
static void add_mirrored_write(struct evidence *evidence, unsigned int from_ms, uint64_t owner,
			       uint8_t flags)
{
	struct bio_record bios[] = { write_at(SLOW, ARRAY, from_ms + 2, 210),
				     write_at(ARRAY, VOLUME, from_ms + 1, 210),
				     write_at(VOLUME, 0, from_ms, 210) };

	bios[0].mirror_device = FAST;
	bios[0].mirror_ns = 100 * NS_PER_US;
	bios[2].owner = owner;
	bios[2].flags = flags;
	for (size_t i = 0; i < ARRAY_SIZE(bios); i++)
		evidence_add_bio(evidence, &bios[i]);
}

static void add_own_sleep(struct evidence *evidence, struct sleep_stack stack,
			  unsigned int woken_ms, unsigned int end_ms)
{
	evidence_add_sleep(evidence, &(struct sleep){ KEY,
						      0,
						      PID,
						      AT(0),
						      AT(woken_ms),
						      AT(end_ms),
						      { 99, "backup" },
						      .stack = stack });
}

static uint64_t sum_of_parts(const struct operation *operation)
{
	uint64_t sum_ns = 0;

	for (size_t i = 0; i < operation->part_count; i++)
		sum_ns += operation->parts[i].ns;
	return sum_ns;
}

/* `expected` is "CAUSE:CULPRIT:MILLISECONDS " for each part. */
static void assert_parts(const struct evidence *evidence, struct operation_record record,
			 bool is_finished, const char *expected)
{
	struct operation operation;
	char text[1024] = "";

	assert_true(explain_operation(evidence, &record, is_finished, &operation));
	for (const struct time_part *part = operation.parts;
	     part < operation.parts + operation.part_count; part++)
		WRITE(text, "%s:%s:%u ", cause_name(part->wait.cause), part->wait.culprit,
		      (unsigned int)(part->ns / NS_PER_MS));
	assert_string_equal(text, expected);
	assert_int_equal(sum_of_parts(&operation), record.end_ns - record.start_ns);
	assert_string_equal(operation.file, "/data/wal/0001");
	operation_free(&operation);
}

/* The cause of over half of the operation's time. */
static enum cause main_cause(const struct evidence *evidence, struct operation_record record)
{
	enum cause cause = CAUSE_COUNT;
	struct operation operation;

	assert_true(explain_operation(evidence, &record, true, &operation));
	for (size_t i = 0; i < operation.part_count; i++)
		if (2 * operation.parts[i].ns > record.end_ns - record.start_ns)
			cause = operation.parts[i].wait.cause;
	operation_free(&operation);
	return cause;
}

static void an_fsync_behind_a_log_write_blames_the_slow_mirror(void **state)
{
	add_mirrored_write(*state, 3, 0, BIO_IS_SYNC | BIO_IS_METADATA);
	add_own_sleep(*state, STACK("schedule", "xlog_wait_on_iclog", "xfs_file_fsync"), 210, 212);
	assert_parts(
		*state, record_of(KIND_FSYNC, INTERFACE_SYSCALL, 214), true,
		"journal:/data:3 volume:vol:1 array:md0:1 drive:nvme1n1:205 cpu::2 unexplained::2 ");
}

#define THREAD 0x2000

static void add_threads_sleep(struct evidence *evidence, const char *site, unsigned int from_ms,
			      unsigned int to_ms, struct submission submission)
{
	evidence_add_sleep(evidence, &(struct sleep){ THREAD, .start_ns = AT(from_ms),
						      .woken_ns = AT(to_ms), .end_ns = AT(to_ms),
						      .stack = STACK("io_schedule", site),
						      .submission = submission });
}

/* The volume's thread passes it on at 100 ms, and the drive gets it at 200. */
static void add_write_through_thread(struct evidence *evidence)
{
	struct bio_record bios[] = { write_at(SLOW, ARRAY, 100, 210),
				     write_at(ARRAY, VOLUME, 100, 210),
				     write_at(VOLUME, 0, 0, 210) };

	bios[0].issued_ns = AT(200);
	bios[0].owner = bios[1].owner = THREAD;
	bios[0].flags = bios[1].flags = BIO_FROM_THREAD;
	bios[2].owner = KEY;
	for (size_t i = 0; i < ARRAY_SIZE(bios); i++)
		evidence_add_bio(evidence, &bios[i]);
}

static void a_throttled_thread_holds_up_its_bio_and_those_behind_it(void **state)
{
	add_threads_sleep(*state, "ioc_rqos_throttle", 10, 100,
			  (struct submission){ 7, ARRAY, VOLUME, AT(10) });
	add_threads_sleep(*state, "ioc_rqos_throttle", 100, 200,
			  (struct submission){ 2, ARRAY, VOLUME, AT(100) });
	add_write_through_thread(*state);
	assert_parts(
		*state, record_of(KIND_WRITE, INTERFACE_LIBAIO, 210), true,
		"volume:vol:10 cgroup-throttle:/group7:90 cgroup-throttle:/group2:100 drive:nvme1n1:10 ");
}

static void neither_another_devices_thread_nor_a_sleep_for_a_later_bio_is_blamed(void **state)
{
	add_threads_sleep(*state, "ioc_rqos_throttle", 120, 200,
			  (struct submission){ 7, FAST, 0, AT(120) });
	add_threads_sleep(*state, "blk_mq_get_tag", 10, 100,
			  (struct submission){ 7, FAST, ARRAY, AT(10) });
	add_write_through_thread(*state);
	assert_parts(*state, record_of(KIND_WRITE, INTERFACE_LIBAIO, 210), true,
		     "volume:vol:100 queue:nvme1n1:100 drive:nvme1n1:10 ");
}

/* The write waits in the slow drive while that finishes 5 MiB of writeback, which `pid` dirtied. */
static struct wait wait_behind_writeback_of(struct evidence *evidence, uint32_t pid)
{
	const struct operation_record record = record_of(KIND_WRITE, INTERFACE_LIBAIO, 210);
	const struct dirtier dirtier = { { pid, "flood" }, 2, VOLUME, 1 << 30 };
	struct operation operation;
	struct wait wait;

	g_array_append_val(evidence->dirtiers, dirtier);
	for (unsigned int ms = 40; ms <= 200; ms += 40) {
		struct bio_record bio = write_at(SLOW, ARRAY, 0, ms);

		bio.from_sector = 1 << 20;
		bio.bytes = 1 << 20;
		evidence_add_bio(evidence, &bio);
	}
	add_mirrored_write(evidence, 0, KEY, BIO_IS_SYNC);
	assert_true(explain_operation(evidence, &record, true, &operation));
	wait = operation_main_part(&operation)->wait;
	operation_free(&operation);
	return wait;
}

static void a_wait_behind_anothers_writeback_blames_that_process(void **state)
{
	const struct wait wait = wait_behind_writeback_of(*state, PID + 1);

	assert_int_equal(wait.cause, CAUSE_WRITEBACK);
	assert_string_equal(wait.culprit, "flood");
	assert_false(wait.is_self_inflicted);
}

static void a_wait_behind_ones_own_writeback_is_self_inflicted(void **state)
{
	const struct wait wait = wait_behind_writeback_of(*state, PID);

	assert_int_equal(wait.cause, CAUSE_DRIVE);
	assert_string_equal(wait.culprit, "nvme1n1");
	assert_true(wait.is_self_inflicted);
}

static void poll_socket(struct tcp_tracker *tracker, unsigned int ms, uint32_t out_of_order)
{
	const struct controller_sample sample = {
		.socket_count = 1,
		.sockets[0] = { .socket = 1, .queue = 1, .out_of_order = out_of_order }
	};

	tcp_tracker_begin_poll(tracker, AT(ms));
	tcp_tracker_add(tracker, "nvme1", &sample);
	tcp_tracker_end_poll(tracker);
}

static void a_late_answer_is_not_the_targets_fault_while_its_segments_get_lost(void **state)
{
	struct evidence *evidence = *state;
	struct stacked_device *remote = &evidence->stack.devices[1];
	const struct operation_record record = record_of(KIND_WRITE, INTERFACE_LIBAIO, 210);
	struct tcp_tracker tracker = { .tick_ns = NS_PER_MS };

	evidence->tcp = &tracker;
	WRITE(remote->controller, "nvme1");
	WRITE(remote->peer, "::");
	evidence_add_command(evidence, &(struct sent_command){ .op = OP_WRITE,
							       .start_ns = AT(2),
							       .end_ns = AT(210),
							       .diskseq = remote->diskseq,
							       .sector = 8,
							       .bytes = 4096,
							       .round_trips = 1,
							       .acknowledged_segments = 1,
							       .last_rtt_us = 2000,
							       .rtt_us = 2000,
							       .min_rtt_us = 2000,
							       .identity.queue = 1 });
	add_mirrored_write(evidence, 0, KEY, BIO_IS_SYNC | BIO_IS_IDLE);
	/* These came before the trace. */
	poll_socket(&tracker, 0, 5);
	assert_int_equal(main_cause(evidence, record), CAUSE_TARGET);
	poll_socket(&tracker, 200, 6);
	assert_int_equal(main_cause(evidence, record), CAUSE_UNEXPLAINED);
	poll_socket(&tracker, 20000, 6);
	assert_int_equal(main_cause(evidence, record), CAUSE_TARGET);
	tcp_tracker_free(&tracker);
}

static void a_slow_bio_of_another_operation_is_not_blamed(void **state)
{
	add_mirrored_write(*state, 3, KEY + 8, BIO_IS_SYNC | BIO_IS_IDLE);
	assert_parts(*state, record_of(KIND_WRITE, INTERFACE_LIBAIO, 214), true,
		     "unexplained::214 ");
	add_own_sleep(*state, STACK("xlog_wait_on_iclog", "xfs_file_fsync"), 214, 214);
	assert_parts(*state, record_of(KIND_FSYNC, INTERFACE_SYSCALL, 214), true,
		     "journal:/data:214 ");
}

static void a_bio_of_an_earlier_request_at_the_same_address_is_not_blamed(void **state)
{
	struct bio_record earlier = write_at(VOLUME, 0, 0, 100);

	earlier.owner = KEY;
	earlier.queued_ns--;
	evidence_add_bio(*state, &earlier);
	assert_parts(*state, record_of(KIND_WRITE, INTERFACE_IO_URING, 200), true,
		     "unexplained::200 ");
}

static void io_max_is_the_time_before_the_bio_was_queued(void **state)
{
	struct bio_record bio = write_at(VOLUME, 0, 90, 100);

	bio.owner = KEY;
	bio.throttled_ns = AT(0);
	bio.cgroup = 7;
	evidence_add_bio(*state, &bio);
	assert_parts(*state, record_of(KIND_WRITE, INTERFACE_LIBAIO, 100), true,
		     "cgroup-throttle:/group7:90 volume:vol:10 ");
}

static void an_unfinished_write_is_followed_to_the_drive_that_holds_it(void **state)
{
	struct evidence *evidence = *state;
	struct bio_record bios[] = { write_at(VOLUME, 0, 0, 0), write_at(ARRAY, VOLUME, 0, 0),
				     write_at(SLOW, ARRAY, 1, 0) };

	for (size_t i = 0; i < ARRAY_SIZE(bios); i++) {
		bios[i].owner = KEY;
		bios[i].end_ns = NOT_YET;
	}
	g_array_append_vals(evidence->unfinished_bios, bios, ARRAY_SIZE(bios));
	assert_parts(evidence, record_of(KIND_WRITE, INTERFACE_LIBAIO, 5000), false,
		     "array:md0:1 drive:nvme1n1:4999 ");
}

static void a_lock_names_its_holder(void **state)
{
	add_own_sleep(*state, STACK("xfs_ilock", "xfs_file_buffered_write"), 50, 50);
	assert_parts(*state, record_of(KIND_WRITE, INTERFACE_SYSCALL, 50), true, "lock:backup:50 ");
}

static void stacks_name_their_waits(void **state)
{
	const struct {
		struct sleep_stack stack;
		enum cause cause;
	} cases[] = {
		/* With and without the kernel's lock functions. */
		{ STACK("rwsem_down_write_slowpath", "down_write", "xfs_ilock"), CAUSE_LOCK },
		{ STACK("ext4_buffered_write_iter", "vfs_write"), CAUSE_LOCK },
		{ STACK("fdget_pos", "ksys_write"), CAUSE_LOCK },
		/* Below the same callers. */
		{ STACK("balance_dirty_pages", "ext4_buffered_write_iter"), CAUSE_WRITEBACK },
		{ STACK("__iomap_dio_rw", "ext4_file_write_iter"), CAUSE_UNEXPLAINED },
		{ STACK("percpu_rwsem_wait", "vfs_write"), CAUSE_FROZEN },
		{ STACK("blk_mq_get_tag", "md_handle_request"), CAUSE_QUEUE },
		{ STACK("md_handle_request", "__submit_bio"), CAUSE_ARRAY },
		{ STACK("wait_barrier.constprop.0", "raid10_make_request"), CAUSE_ARRAY },
		{ STACK("ioc_rqos_throttle", "__rq_qos_throttle"), CAUSE_CGROUP_THROTTLE },
		{ STACK("xlog_grant_head_wait", "xfs_log_reserve"), CAUSE_JOURNAL },
		{ STACK("jbd2_log_wait_commit", "ext4_sync_file"), CAUSE_JOURNAL },
		{ STACK("a_new_function", "vfs_read"), CAUSE_UNEXPLAINED },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(cause_name(cases[i].stack.site.cause),
				    cause_name(cases[i].cause));
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
static void assert_nested(const struct span *span)
{
	for (size_t i = 0; i < span->child_count; i++) {
		assert_true(span->children[i].start_ns >= span->start_ns);
		assert_true(span_end_ns(&span->children[i]) <= span_end_ns(span));
		assert_nested(&span->children[i]);
	}
}

static void add_random_record(struct evidence *evidence, uint64_t *seed)
{
	static const uint32_t devices[] = { 0, VOLUME, ARRAY, SLOW, FAST };
	const unsigned int from_ms = (unsigned int)(random_next(seed) % 100);
	const unsigned int to_ms = from_ms + 1 + (unsigned int)(random_next(seed) % 60);
	const size_t level = random_next(seed) % 4;
	struct bio_record bio =
		write_at(devices[level + 1], devices[MIN(level, 2)], from_ms, to_ms);
	const struct sleep_stack stacks[] = { STACK("xlog_force_lsn"), STACK("__iomap_dio_rw"),
					      STACK("blk_mq_get_tag"), STACK("md_flush_request") };

	bio.owner = random_next(seed) % 2 * KEY;
	bio.flags = (__u8)random_next(seed);
	if (random_next(seed) % 4)
		evidence_add_bio(evidence, &bio);
	else
		evidence_add_sleep(evidence,
				   &(struct sleep){ KEY, 0, PID, AT(from_ms), AT(to_ms),
						    AT(to_ms + 1), .stack = stacks[level] });
}

static void with_any_records_the_spans_nest_and_the_parts_add_up(void **state)
{
	uint64_t seed = 1;

	for (unsigned int round = 0; round < 300; round++) {
		const struct operation_record record = record_of(KIND_WRITE, round % 3, 100);
		struct operation operation;

		teardown(state);
		setup(state);
		for (unsigned int i = 0; i < round / 4; i++)
			add_random_record(*state, &seed);
		assert_true(explain_operation(*state, &record, round % 2, &operation));
		assert_nested(&operation.root);
		assert_int_equal(sum_of_parts(&operation), 100 * NS_PER_MS);
		operation_free(&operation);
	}
}

static void totals_of_many_victims_are_bounded_and_lose_no_time(void **state)
{
	const struct operation_record record = record_of(KIND_WRITE, INTERFACE_LIBAIO, 20);
	struct operation_totals totals = { 0 };
	struct operation operation;
	uint64_t sum_ns = 0;

	assert_true(explain_operation(*state, &record, true, &operation));
	for (unsigned int i = 0; i < 3000; i++) {
		snprintf(operation.victim.process, sizeof(operation.victim.process), "p%u", i);
		snprintf(operation.parts[0].wait.culprit, CULPRIT_SIZE, "c%u", i);
		operation_totals_add(&totals, &operation);
	}
	for (size_t i = 0; i < totals.lost_time_count; i++)
		sum_ns += totals.lost_times[i].ns;
	assert_int_equal(sum_ns, 60 * NS_PER_S);
	assert_in_range(totals.lost_time_count, MAX_LOST_TIMES, 2 * MAX_LOST_TIMES + 1);
	assert_int_equal(totals.worst_count, MAX_WORST_OPERATIONS);
	operation_free(&operation);
	operation_totals_free(&totals);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_fsync_behind_a_log_write_blames_the_slow_mirror),
		TEST(a_throttled_thread_holds_up_its_bio_and_those_behind_it),
		TEST(neither_another_devices_thread_nor_a_sleep_for_a_later_bio_is_blamed),
		TEST(a_wait_behind_anothers_writeback_blames_that_process),
		TEST(a_wait_behind_ones_own_writeback_is_self_inflicted),
		TEST(a_late_answer_is_not_the_targets_fault_while_its_segments_get_lost),
		TEST(a_slow_bio_of_another_operation_is_not_blamed),
		TEST(a_bio_of_an_earlier_request_at_the_same_address_is_not_blamed),
		TEST(io_max_is_the_time_before_the_bio_was_queued),
		TEST(an_unfinished_write_is_followed_to_the_drive_that_holds_it),
		TEST(a_lock_names_its_holder),
		TEST(stacks_name_their_waits),
		TEST(with_any_records_the_spans_nest_and_the_parts_add_up),
		TEST(totals_of_many_victims_are_bounded_and_lose_no_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
