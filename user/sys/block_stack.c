// SPDX-License-Identifier: MIT
#include "sys/block_stack.h"

#include <libmount.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "sys/array.h"
#include "sys/container.h"
#include "sys/mount_devices.h"
#include "sys/sysfs.h"
#include "util/file.h"

/* 0 if it has none, as a hidden disk does. */
static uint32_t read_number(const struct host *host, const char *name)
{
	char text[32], *minor;
	unsigned long major;

	sysfs_read(host->root, path_of("sys/class/block/%s/dev", name).text, text, sizeof(text));
	major = strtoul(text, &minor, 10);
	return *minor == ':' ? DEVICE_NUMBER(major, strtoul(minor + 1, NULL, 10)) : 0;
}

static struct stacked_device *find_named(const struct block_stack *stack, const char *name)
{
	for (size_t i = 0; i < stack->device_count; i++)
		if (!strcmp(stack->devices[i].name, name))
			return &stack->devices[i];
	return NULL;
}

bool disk_read_mapped_name(const struct host *host, const struct disk *disk, char *name,
			   size_t size)
{
	char mapped[DEVICE_LABEL_SIZE];

	if (!disk_is_mapped(disk) ||
	    sysfs_read_label(host->root, path_of("sys/block/%s/dm/name", disk->name).text, mapped,
			     sizeof(mapped)))
		return false;
	text_copy(name, size, mapped);
	return true;
}

static struct stacked_device read_disk(const struct host *host, const struct disk *disk)
{
	struct stacked_device device = {
		.number = disk->is_path ? 0 : read_number(host, disk->name),
		.diskseq = disk->state.diskseq,
		.layer = disk->kind == DISK_MD ? LAYER_ARRAY : LAYER_DRIVE,
		.has_requests = disk->queues.count,
		.is_mirror = array_level_is_mirror(disk->state.level),
	};

	device.whole = device.number;
	device.has_parity = disk->state.sync_action[0] && !device.is_mirror;
	device.is_syncing = disk->state.sync_action[0] &&
			    strcmp(disk->state.sync_action, "idle") != 0 &&
			    strcmp(disk->state.sync_action, "frozen") != 0;
	text_copy(device.name, sizeof(device.name), disk->name);
	text_copy(device.label, sizeof(device.label), disk->device);
	disk_read_mapped_name(host, disk, device.label, sizeof(device.label));
	text_copy(device.controller, sizeof(device.controller), disk->controller);
	if (!disk_is_pcie(disk))
		sscanf(disk->address, "traddr=%63[^,]", device.peer);
	/* dm-multipath ends its bios by requests, as a drive does. */
	if (disk_is_volume(disk))
		device.layer = LAYER_VOLUME;
	return device;
}

static void link_disk(struct block_stack *stack, struct stacked_device *device,
		      const struct disk *disk)
{
	struct stacked_device *namespace = disk->is_path ? find_named(stack, disk->device) : NULL;

	if (namespace) {
		device->whole = namespace->number;
		namespace->has_requests = true;
		if (!namespace->peer[0])
			text_copy(namespace->peer, sizeof(namespace->peer), device->peer);
	}
	device->members = g_new(uint32_t, disk->members.count);
	for (size_t i = 0; i < disk->members.count; i++) {
		const struct stacked_device *member = find_named(stack, disk->members.items[i]);

		if (member)
			device->members[device->member_count++] = member->number;
	}
}

static void add_partition(const struct host *host, struct block_stack *stack, const char *name)
{
	const struct stacked_device *disk;
	struct stacked_device partition = { 0 };
	char parent[DISK_NAME_SIZE];

	if (host_find(host, name) ||
	    sysfs_link_part(host->root, path_of("sys/class/block/%s", name).text, 1, parent,
			    sizeof(parent)))
		return;
	disk = find_named(stack, parent);
	if (!disk)
		return;
	partition.number = read_number(host, name);
	partition.whole = disk->number;
	partition.layer = disk->layer;
	text_copy(partition.name, sizeof(partition.name), name);
	text_copy_printable(partition.label, sizeof(partition.label), name);
	stack->devices[stack->device_count++] = partition;
}

static void read_devices(const struct host *host, struct block_stack *stack)
{
	struct strings names;

	sysfs_list(host->root, "sys/class/block", &names);
	stack->devices = g_new(struct stacked_device, host->disk_count + names.count);
	for (size_t i = 0; i < host->disk_count; i++)
		stack->devices[stack->device_count++] = read_disk(host, host->disks[i]);
	for (size_t i = 0; i < host->disk_count; i++)
		link_disk(stack, &stack->devices[i], host->disks[i]);
	for (size_t i = 0; i < names.count; i++)
		add_partition(host, stack, names.items[i]);
	strings_free(&names);
}

static uint32_t read_log_disk(const struct host *host, const struct block_stack *stack,
			      struct libmnt_fs *line)
{
	struct strings others = { 0 }, unused = { 0 };
	const struct stacked_device *log = NULL;

	/* XFS's other devices begin with its log. Without one, they are its realtime device. */
	if (!mnt_fs_match_fstype(line, "xfs") || !mnt_fs_get_option(line, "logdev", NULL, NULL))
		mount_add_devices(host, line, &others, &unused);
	if (others.count)
		log = find_named(stack, others.items[0]);
	strings_free(&others);
	strings_free(&unused);
	return log ? log->whole : 0;
}

static void add_mount(const struct host *host, struct block_stack *stack, struct libmnt_fs *line)
{
	const dev_t device = mnt_fs_get_devno(line);
	const uint32_t number = DEVICE_NUMBER(major(device), minor(device));
	const struct mounted_device *earlier;
	uint32_t log_disk;

	if (!major(device) || !mnt_fs_get_root(line) || !mnt_fs_get_target(line))
		return;
	earlier = block_stack_mount(stack, number, NULL);
	log_disk = earlier ? earlier->log_disk : read_log_disk(host, stack, line);
	stack->mounts[stack->mount_count++] =
		(struct mounted_device){ number, log_disk, g_strdup(mnt_fs_get_root(line)),
					 g_strdup(mnt_fs_get_target(line)) };
}

static void read_mounts(const struct host *host, struct block_stack *stack)
{
	struct libmnt_table *table = host_mounts();
	struct libmnt_iter *each = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_fs *line;

	stack->mounts =
		g_new(struct mounted_device, table ? (size_t)mnt_table_get_nents(table) : 0);
	while (table && each && !mnt_table_next_fs(table, each, &line))
		add_mount(host, stack, line);
	mnt_free_iter(each);
	mnt_unref_table(table);
}

void block_stack_read(const struct host *host, struct block_stack *stack)
{
	block_stack_free(stack);
	read_devices(host, stack);
	read_mounts(host, stack);
}

static uint64_t read_setting(const struct host *host, const struct stacked_device *device,
			     const char *setting)
{
	uint64_t value;

	sysfs_read_u64(host->root, path_of("sys/block/%s/%s", device->name, setting).text, &value);
	return value;
}

bool block_stack_is_suspended(const struct host *host, const struct stacked_device *device)
{
	if (device->number != device->whole)
		return false;
	if (device->layer == LAYER_ARRAY)
		return read_setting(host, device, "md/suspend_hi") >
		       read_setting(host, device, "md/suspend_lo");
	/* A device without a table has no size, and counts as suspended until it gets one. */
	return g_str_has_prefix(device->name, "dm-") &&
	       read_setting(host, device, "dm/suspended") && read_setting(host, device, "size");
}
