// SPDX-License-Identifier: MIT
/* Shapes of sysfs that the lab cannot make: many CPUs, odd strings, old kernels, deep stacks. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "support.h"
#include "sys/blocked.h"
#include "sys/connections.h"
#include "sys/device.h"
#include "sys/selection.h"
#include "sys/usage.h"
#include "util/array_size.h"
#include "util/auto_close.h"
#include "util/file.h"

static void set(const char *root, const char *disk, const char *attribute, const char *value)
{
	char path[256];

	snprintf(path, sizeof(path), "sys/devices/%s/%s", disk, attribute);
	tree_write(root, path, value);
}

static void add_link(const char *root, const char *dir, const char *name, const char *up,
		     const char *target)
{
	char path[256], relative[256];

	snprintf(path, sizeof(path), "sys/%s/%s", dir, name);
	snprintf(relative, sizeof(relative), "%s/%s", up, target);
	tree_link(root, path, relative);
}

static void add_disk(const char *root, const char *name, const char *diskseq, bool has_queue)
{
	set(root, name, "diskseq", diskseq);
	set(root, name, "size", "2048\n");
	add_link(root, "block", name, "../devices", name);
	add_link(root, "class/block", name, "../../devices", name);
	if (has_queue) {
		set(root, name, "mq/0/cpu_list", "0\n");
		set(root, name, "mq/0/nr_tags", "1023\n");
	}
}

static void open_host(struct host *host, const char *root)
{
	struct error error;

	if (host_open(host, root, &error))
		fail_msg("%s", error.text);
}

static void queues_get_their_type_cpus_and_irq(void **root)
{
	const struct hw_queue *queues;
	struct host host;

	add_disk(*root, "nvme1n1", "5\n", true);
	tree_write(*root, "sys/devices/pci/msi_irqs/40", "msix\n");
	tree_write(*root, "sys/devices/pci/msi_irqs/41", "msix\n");
	tree_write(*root, "sys/devices/pci/msi_irqs/42", "msix\n");
	tree_link(*root, "sys/devices/nvme1/device", "../pci");
	tree_link(*root, "sys/devices/nvme1n1/device", "../nvme1");
	tree_write(*root, "sys/kernel/irq/40/actions", "nvme1q0,nvme1q1\n");
	tree_write(*root, "sys/kernel/irq/41/actions", "nvme1q2\n");
	tree_write(*root, "sys/kernel/irq/42/actions", "nvme10q3\n");
	set(*root, "nvme1n1", "mq/0/cpu_list", "0, 1, 2, 64, 66, 67\n");
	set(*root, "nvme1n1", "mq/1/cpu_list", "3, 65\n");
	set(*root, "nvme1n1", "mq/2/cpu_list", "0, 1, 2, 3, 64, 65, 66, 67\n");
	set(*root, "nvme1n1", "queue/io_poll", "1\n");
	open_host(&host, *root);

	queues = host.disks[0]->queues.items;
	assert_int_equal(host.disks[0]->queues.count, 3);
	assert_string_equal(queues[0].cpus, "0-2,64,66-67");
	assert_int_equal(queues[0].irq, 40);
	assert_int_equal(queues[1].irq, 41);
	assert_int_equal(queues[2].irq, NO_IRQ);
	assert_int_equal(queues[1].type, QUEUE_DEFAULT);
	assert_int_equal(queues[2].type, QUEUE_POLL);
	host_close(&host);

	set(*root, "nvme1n1", "queue/io_poll", "0\n");
	open_host(&host, *root);
	assert_int_equal(host.disks[0]->queues.items[2].type, QUEUE_READ);
	host_close(&host);
}

static void a_path_is_named_after_its_subsystem_and_strings_stay_text(void **root)
{
	struct host host;

	add_disk(*root, "nvme12c3n10", "5\n", true);
	set(*root, "nvme12c3n10", "hidden", "1\n");
	set(*root, "nvme12c3n10", "device/model", "  A \"B\"\x1b[2J\xff      \n");
	set(*root, "nvme12c3n10", "queue/scheduler", "none [mq-deadline] kyber \n");
	open_host(&host, *root);
	assert_string_equal(host.disks[0]->device, "nvme12n10");
	assert_string_equal(host.disks[0]->model, "A \"B\"\\x1b[2J\\xff");
	assert_string_equal(host.disks[0]->state.scheduler, "mq-deadline");
	host_close(&host);
}

static void a_rescan_keeps_what_is_unchanged_and_skips_what_is_going(void **root)
{
	struct disk *kept, *changed;
	struct error error;
	struct host host;

	add_disk(*root, "nvme10n1", "1\n", true);
	add_disk(*root, "nvme2n1", "2\n", true);
	add_disk(*root, "sda", "3\n", true);
	open_host(&host, *root);
	assert_string_equal(host.disks[0]->name, "nvme2n1");
	kept = disk_ref(host.disks[0]);
	changed = disk_ref(host.disks[1]);

	set(*root, "nvme10n1", "mq/1/cpu_list", "1\n");
	tree_remove(*root, "sys/devices/sda");
	assert_int_equal(host_rescan(&host, &error), 0);
	assert_int_equal(host.disk_count, 2);
	assert_ptr_equal(host.disks[0], kept);
	assert_int_equal(changed->queues.count, 1);
	assert_int_equal(host.disks[1]->queues.count, 2);
	disk_unref(kept);
	disk_unref(changed);
	host_close(&host);
}

static void a_rescan_notices_each_setting_and_interrupt(void **root)
{
	static const char *const changes[][2] = {
		{ "queue/scheduler", "none [kyber]\n" },
		{ "queue/nr_requests", "256\n" },
		{ "queue/iostats", "1\n" },
		{ "device/state", "resetting\n" },
		{ "queue/io_poll", "1\n" },
		{ "mq/0/nr_tags", "127\n" },
		{ "mq/0/cpu_list", "0, 1\n" },
		{ "device/device/msi_irqs/40", "msix\n" },
		{ "device/device/msi_irqs/41", "msix\n" },
	};
	struct error error;
	struct host host;

	add_disk(*root, "nvme0n1", "1\n", true);
	open_host(&host, *root);
	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		struct disk *before = disk_ref(host.disks[0]);

		assert_int_equal(host_rescan(&host, &error), 0);
		assert_ptr_equal(host.disks[0], before);
		set(*root, "nvme0n1", changes[i][0], changes[i][1]);
		assert_int_equal(host_rescan(&host, &error), 0);
		assert_ptr_not_equal(host.disks[0], before);
		disk_unref(before);
	}
	assert_string_equal(host.disks[0]->state.scheduler, "kyber");
	assert_int_equal(host.disks[0]->state.requests, 256);
	assert_true(host.disks[0]->state.iostats);
	host_close(&host);
}

static void a_repeated_connection_is_kept_once_and_every_listener_stays(void **root)
{
	const struct connection listener = { .local.port = 4420 };
	const struct connection first = { .local.port = 4420, .peer.port = 50000 };
	const struct connection second = { .local.port = 4420, .peer.port = 50001 };
	struct connection_use uses[] = { { listener, .quiet_ms = 1 }, { first, .quiet_ms = 2 },
					 { first, .quiet_ms = 90 },   { second, .quiet_ms = 3 },
					 { listener, .quiet_ms = 4 }, { second, .quiet_ms = 91 } };

	(void)root;
	assert_int_equal(connections_remove_repeats(uses, ARRAY_SIZE(uses), sizeof(*uses)), 4);
	for (size_t i = 0; i < 4; i++)
		assert_int_equal(uses[i].quiet_ms, i + 1);
}

static void a_kernel_without_diskseq_is_refused(void **root)
{
	struct error error;
	struct host host;

	add_disk(*root, "sda", "1\n", true);
	tree_remove(*root, "sys/devices/sda/diskseq");
	assert_int_equal(host_open(&host, *root, &error), -EOPNOTSUPP);
	assert_error(error, "kernel-feature-missing", "5.15");
	host_close(&host);
}

static void a_volume_brings_the_array_partitions_and_paths_below_it(void **root)
{
	struct selection selection = { 0 };
	char selected[128] = "";
	struct error error;
	struct host host;

	add_disk(*root, "dm-0", "1\n", false);
	add_disk(*root, "md0", "2\n", false);
	add_disk(*root, "nvme1n1", "3\n", false);
	add_disk(*root, "nvme1c2n1", "4\n", true);
	add_disk(*root, "nvme11n1", "5\n", true);
	add_disk(*root, "sda", "6\n", true);
	add_disk(*root, "zram0", "7\n", false);
	set(*root, "md0", "md/level", "raid1\n");
	set(*root, "nvme1c2n1", "hidden", "1\n");
	set(*root, "sda", "sda2/partition", "2\n");
	add_link(*root, "devices/dm-0/slaves", "md0", "../..", "md0");
	add_link(*root, "devices/md0/slaves", "sda2", "../..", "sda/sda2");
	add_link(*root, "devices/md0/slaves", "nvme1n1", "../..", "nvme1n1");
	open_host(&host, *root);

	assert_int_equal(selection_add(&selection, &host, "zram0", &error), -EOPNOTSUPP);
	assert_int_equal(selection_add(&selection, &host, "dm-0", &error), 0);
	for (size_t i = 0; i < host.disk_count; i++)
		if (selection_has(&selection, &host, host.disks[i]))
			text_append(selected, sizeof(selected), "%s ", host.disks[i]->name);
	assert_string_equal(selected, "dm-0 md0 nvme1c2n1 nvme1n1 sda ");
	assert_contains(selection.remarks.items[0], "selecting the disks below it");
	selection_free(&selection);
	host_close(&host);
}

static void a_device_is_read_only_as_far_as_was_asked(void **root)
{
	static const enum read_level levels[] = { READ_HEALTH, READ_FACTS, READ_CAPTURED_WEAR };
	struct host host;

	add_disk(*root, "nvme1n1", "5\n", true);
	add_disk(*root, "loop0", "6\n", true);
	tree_link(*root, "sys/devices/nvme1n1/device", "../nvme1");
	tree_link(*root, "sys/devices/nvme1/device", "../pci");
	set(*root, "nvme1", "transport", "pcie\n");
	set(*root, "nvme1", "state", "live\n");
	set(*root, "pci", "numa_node", "1\n");
	open_host(&host, *root);

	for (size_t i = 0; i < sizeof(levels) / sizeof(*levels); i++) {
		struct node node = { 0 };
		const struct device *drive;

		for (size_t k = 0; k < host.disk_count; k++)
			device_read(&host, &node, node_add(&node, host.disks[k]), levels[i]);
		drive = node_find(&node, 5);
		assert_string_equal(drive->controller.state, "live");
		assert_int_equal(node_count_drives(&node), levels[i] != READ_HEALTH);
		if (levels[i] != READ_HEALTH) {
			assert_int_equal(drive->facts->pci.numa_node, 1);
			assert_false(drive->facts->has_wear);
			assert_string_equal(drive->facts->wear_failure.id,
					    levels[i] == READ_FACTS ? "" : "not-captured");
		}
		node_free(&node);
	}
	host_close(&host);
}

static void the_fstab_check_refuses_a_drive_that_has_gone(void **state)
{
	const struct drive gone = { .name = "no-such-drive" };
	struct error error;

	(void)state;
	assert_int_equal(usage_at_boot(&gone, &error), -EIO);
	assert_string_equal(error.id, "use-unknown");
}

static void a_search_in_parts_finds_every_blocked_thread(void **root)
{
	auto_close int fd = open(*root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct blocked_scan scan = { 0 };
	struct blocked_threads threads;
	int parts = 0;

	for (int tid = 10; tid < 17; tid++)
		tree_write(*root, path_of("proc/%d/task/%d/status", tid < 15 ? 10 : 15, tid).text,
			   "Name:\tdd\nState:\tD\nVmSize:\t1 kB\nvoluntary_ctxt_switches:\t3\n");
	for (; !scan.is_done; parts++)
		blocked_scan_advance(fd, &scan, 2);
	blocked_scan_finish(&scan, &threads);
	assert_int_equal(parts, 4);
	assert_int_equal(threads.count, 7);
	g_free(threads.items);
}

#define tree_test(function) cmocka_unit_test_setup_teardown(function, tree_setup, tree_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		tree_test(queues_get_their_type_cpus_and_irq),
		tree_test(a_path_is_named_after_its_subsystem_and_strings_stay_text),
		tree_test(a_rescan_keeps_what_is_unchanged_and_skips_what_is_going),
		tree_test(a_rescan_notices_each_setting_and_interrupt),
		cmocka_unit_test(a_repeated_connection_is_kept_once_and_every_listener_stays),
		tree_test(a_kernel_without_diskseq_is_refused),
		tree_test(a_volume_brings_the_array_partitions_and_paths_below_it),
		tree_test(a_device_is_read_only_as_far_as_was_asked),
		tree_test(a_search_in_parts_finds_every_blocked_thread),
		cmocka_unit_test(the_fstab_check_refuses_a_drive_that_has_gone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
