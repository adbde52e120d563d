// SPDX-License-Identifier: MIT
#include <glib.h>
#include <libmount.h>

#include "export/class_metrics.h"
#include "support.h"
#include "sys/system_disks.h"
#include "util/array_size.h"
#include "util/file.h"

#define TB 1000000000000ULL
#define NVME(name_, transport_, model_)                                                          \
	&(struct disk)                                                                           \
	{                                                                                        \
		.name = #name_, .device = #name_, .transport = #transport_, .model = { model_ }, \
		.state.size_bytes = TB                                                           \
	}
#define PLAIN(name_)                                                     \
	&(struct disk)                                                   \
	{                                                                \
		.name = #name_, .device = #name_, .state.size_bytes = TB \
	}

static struct disk *stacked(const char *name, uint64_t size_bytes, const char *first,
			    const char *second)
{
	struct disk *disk = g_new0(struct disk, 1);

	disk->references = 1;
	disk->kind = name[0] == 'm' ? DISK_MD : DISK_BIO_BASED;
	disk->state.size_bytes = size_bytes;
	text_copy(disk->name, sizeof(disk->name), name);
	text_copy(disk->device, sizeof(disk->device), name);
	strings_add(&disk->members, first);
	if (second)
		strings_add(&disk->members, second);
	return disk;
}

/* Frees the disks that stacked() made. */
static void assert_classes(struct disk *const *disks, size_t count, const char *system_disk,
			   const char *expected)
{
	g_autoptr(GString) classes = g_string_new(NULL);
	struct strings system = { 0 };
	const struct class_sources sources = { disks, count, &system };

	strings_add(&system, system_disk);
	for (size_t i = 0; i < count; i++)
		g_string_append_printf(classes, "%s ",
				       device_class_name(device_class_of(&sources, disks[i])));
	assert_string_equal(g_strchomp(classes->str), expected);
	for (size_t i = 0; i < count; i++)
		if (disks[i]->references)
			disk_unref(disks[i]);
	strings_free(&system);
}

static void a_drive_has_the_class_of_its_transport_and_model(void **state)
{
	struct disk *const disks[] = {
		NVME(nvme0n1, pcie, "SAMSUNG MZQL23T8HCLS"),
		NVME(nvme1n1, pcie, "Amazon EC2 NVMe Instance Storage"),
		NVME(nvme2n1, pcie, "Amazon Elastic Block Store"),
		NVME(nvme3n1, tcp, "QEMU NVMe Ctrl"),
		NVME(nvme4n1, rdma, "Linux"),
		PLAIN(vdb),
		PLAIN(sda),
		PLAIN(loop0),
		NVME(nvme5n1, pcie, "Amazon Elastic Block Store"),
	};

	(void)state;
	assert_classes(disks, ARRAY_SIZE(disks), "nvme5n1",
		       "local local cloud fabric fabric cloud other other boot");
}

static void an_array_has_the_class_of_its_slowest_member(void **state)
{
	struct disk *const disks[] = {
		NVME(nvme0n1, pcie, "A"),
		NVME(nvme1n1, pcie, "A"),
		NVME(nvme2n1, pcie, "nvme_card-pd"),
		&(struct disk){ .name = "nvme3c3n1",
				.device = "nvme3n1",
				.is_path = true,
				.transport = "tcp" },
		PLAIN(nvme3n1),
		stacked("md0", TB, "nvme0n1", "nvme1n1"),
		stacked("md1", TB, "nvme0n1", "nvme2n1"),
		stacked("md2", TB, "nvme3n1", "nvme0n1"),
		stacked("md3", TB, "md0", "vanished"),
		stacked("md4", TB, "md4", NULL),
	};

	(void)state;
	assert_classes(disks, ARRAY_SIZE(disks), "sda",
		       "local local cloud fabric other array cloud fabric array other");
}

static void boot_disks_are_found_below_a_volume_and_a_mirror(void **state)
{
	struct disk *const disks[] = {
		NVME(nvme0n1, pcie, "A"),
		NVME(nvme1n1, pcie, "A"),
		NVME(nvme2n1, pcie, "A"),
		stacked("md0", TB / 2, "nvme0n1", "nvme1n1"),
		stacked("md1", TB / 100, "nvme0n1", "nvme1n1"), /* swap */
		stacked("dm-0", TB / 4, "md0", NULL),
	};

	(void)state;
	assert_classes(disks, ARRAY_SIZE(disks), "dm-0", "boot boot local boot boot boot");
}

static void drives_of_a_striped_array_are_not_boot_disks_though_they_have_the_system(void **state)
{
	static const char *const cases[][2] = { { "md0", "local local boot array" },
						{ "md1", "local local array array" } };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct disk *const disks[] = {
			NVME(nvme0n1, pcie, "A"),
			NVME(nvme1n1, pcie, "A"),
			stacked("md0", TB / 100, "nvme0n1", "nvme1n1"),
			stacked("md1", 3 * TB / 2, "nvme0n1", "nvme1n1"),
		};

		assert_classes(disks, ARRAY_SIZE(disks), cases[i][0], cases[i][1]);
	}
}

static void add_block_device(const char *root, const char *number, const char *place)
{
	const struct path target = path_of("../../block/%s", place);
	g_autofree char *name = g_path_get_basename(place);

	tree_write(root, path_of("sys/block/%s/dev", place).text, number);
	if (strchr(place, '/'))
		tree_write(root, path_of("sys/block/%s/partition", place).text, "1");
	tree_link(root, path_of("sys/dev/block/%s", number).text, target.text);
	tree_link(root, path_of("sys/class/block/%s", name).text, target.text);
}

static void the_system_is_on_the_disks_of_its_root_and_of_boot(void **root)
{
	struct libmnt_table *mounts;
	struct strings disks = { 0 };
	struct error error;
	struct host host;
	char names[64];

	add_block_device(*root, "253:0", "dm-0");
	add_block_device(*root, "8:1", "sda/sda1");
	add_block_device(*root, "9:0", "md0");
	tree_write(*root, "mountinfo",
		   "20 1 253:0 / / rw - xfs /dev/mapper/root rw\n"
		   "21 20 0:30 / /boot rw - autofs systemd-1 rw\n"
		   "22 21 8:1 / /boot/efi rw - vfat /dev/sda1 rw\n"
		   "23 20 9:0 / /bootstrap rw - xfs /dev/md0 rw\n");
	mounts = mnt_new_table_from_file(path_of("%s/mountinfo", (char *)*root).text);
	assert_int_equal(host_open_copy(&host, *root, &error), 0);
	system_disks_list(&host, NULL, &disks);
	system_disks_list(&host, mounts, &disks);
	strings_summarize(&disks, names, sizeof(names));
	assert_string_equal(names, "dm-0, sda");
	strings_free(&disks);
	host_close(&host);
	mnt_unref_table(mounts);
}

/* Scrapes a node whose only disk has read so many bytes, or that has no disk. */
static void assert_scrape(struct class_counters *counters, struct disk *disk, uint64_t bytes,
			  const char *expected)
{
	struct traced_disk entry = { .disk = disk, .trace_state = TRACE_STATE_TRACED };
	const struct traced_disks traced = { .entries = &entry, .count = disk != NULL };
	const struct host host = { .root = -1, .disks = &disk, .disk_count = traced.count };
	const struct topology topology = { &host, &traced, .generation = counters->generation + 1 };
	struct metrics metrics = { .format = FORMAT_TEXT };
	struct snapshot rows = { 0 };

	class_counters_follow(counters, &topology);
	snapshot_add(&rows, &(struct row_key){ .stage = STAGE_DEVICE, .op = OP_READ },
		     BY_EVERYTHING, &(struct histogram){ .bytes = bytes });
	if (disk)
		class_counters_count(counters, disk, &rows);
	class_metrics_add(&metrics, counters, &traced);
	assert_string_equal(metrics.samples[METRIC_CLASS_BYTES]->str, expected);
	metrics_free(&metrics);
	snapshot_free(&rows);
}

#define BYTES(class_, value)                                                                  \
	"nvmescope_class_io_bytes_total{stage=\"device\",op=\"read\",device_class=\"" #class_ \
	"\"} " #value "\n"

static void no_count_goes_down_when_a_disk_changes_its_class_or_is_forgotten(void **state)
{
	struct disk *disk = NVME(nvme0n1, pcie, "A");
	struct class_counters counters = { 0 };

	(void)state;
	assert_scrape(&counters, disk, 0, BYTES(local, 0));
	assert_scrape(&counters, disk, 100, BYTES(local, 100));
	assert_scrape(&counters, disk, 100, BYTES(local, 100));
	disk->rotational = true;
	assert_scrape(&counters, disk, 130, BYTES(local, 100) BYTES(other, 30));
	assert_scrape(&counters, NULL, 0, BYTES(local, 100) BYTES(other, 30));
	disk->state.diskseq++;
	assert_scrape(&counters, disk, 5, BYTES(local, 100) BYTES(other, 35));
	class_counters_free(&counters);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_drive_has_the_class_of_its_transport_and_model),
		cmocka_unit_test(an_array_has_the_class_of_its_slowest_member),
		cmocka_unit_test(boot_disks_are_found_below_a_volume_and_a_mirror),
		cmocka_unit_test(
			drives_of_a_striped_array_are_not_boot_disks_though_they_have_the_system),
		cmocka_unit_test_setup_teardown(the_system_is_on_the_disks_of_its_root_and_of_boot,
						tree_setup, tree_teardown),
		cmocka_unit_test(no_count_goes_down_when_a_disk_changes_its_class_or_is_forgotten),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
