// SPDX-License-Identifier: MIT
#include "model/device_class.h"

#include <glib.h>
#include <string.h>

#define MAX_STACK_DEPTH 8

/* For an NVMe multipath namespace this is a path, because only those have a transport. */
static const struct disk *find_device(const struct class_sources *sources, const char *device)
{
	const struct disk *found = NULL;

	for (size_t i = 0; i < sources->disk_count; i++)
		if (!strcmp(sources->disks[i]->device, device) &&
		    (!found || sources->disks[i]->is_path))
			found = sources->disks[i];
	return found;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static bool reaches(const struct class_sources *sources, const char *upper, const char *lower,
		    int depth)
{
	const struct disk *disk;

	if (!strcmp(upper, lower))
		return true;
	disk = find_device(sources, upper);
	for (size_t i = 0; disk && depth && i < disk->members.count; i++)
		if (reaches(sources, disk->members.items[i], lower, depth - 1))
			return true;
	return false;
}

/*
 * An array that is larger than its member is the node's storage, even if the system is on it too,
 * or on other partitions of its drives. The system's own arrays are mirrors, which are not larger.
 */
static bool holds_data(const struct class_sources *sources, const struct disk *disk)
{
	for (size_t i = 0; i < sources->disk_count; i++) {
		const struct disk *array = sources->disks[i];

		for (size_t j = 0; array->kind == DISK_MD && j < array->members.count; j++) {
			const struct disk *member = find_device(sources, array->members.items[j]);

			/* A member that has died has no size. */
			if (member && member->state.size_bytes &&
			    array->state.size_bytes > member->state.size_bytes &&
			    (!strcmp(disk->device, array->device) ||
			     !strcmp(disk->device, member->device)))
				return true;
		}
	}
	return false;
}

static bool is_boot(const struct class_sources *sources, const struct disk *disk)
{
	for (size_t i = 0; i < sources->system->count; i++)
		if (reaches(sources, sources->system->items[i], disk->device, MAX_STACK_DEPTH))
			return !holds_data(sources, disk);
	return false;
}

static enum device_class class_of_drive(const struct disk *disk)
{
	if (disk->transport[0] && !disk_is_pcie(disk))
		return DEVICE_CLASS_FABRIC;
	if (disk_is_virtual(disk) || g_str_has_prefix(disk->name, "vd") ||
	    g_str_has_prefix(disk->name, "xvd"))
		return DEVICE_CLASS_CLOUD;
	return disk_is_nvme_flash(disk) ? DEVICE_CLASS_LOCAL : DEVICE_CLASS_OTHER;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static enum device_class classify(const struct class_sources *sources, const struct disk *disk,
				  int depth)
{
	enum device_class slowest = disk->kind == DISK_MD ? DEVICE_CLASS_ARRAY : DEVICE_CLASS_LOCAL;
	bool has_member = false;

	if (is_boot(sources, disk))
		return DEVICE_CLASS_BOOT;
	for (size_t i = 0; depth && i < disk->members.count; i++) {
		const struct disk *member = find_device(sources, disk->members.items[i]);
		enum device_class below;

		if (!member)
			continue;
		below = classify(sources, member, depth - 1);
		slowest = MAX(slowest, below);
		has_member = true;
	}
	return has_member ? slowest : class_of_drive(disk);
}

enum device_class device_class_of(const struct class_sources *sources, const struct disk *disk)
{
	return classify(sources, disk, MAX_STACK_DEPTH);
}

const char *device_class_name(enum device_class device_class)
{
	static const char *const names[DEVICE_CLASS_COUNT] = {
		[DEVICE_CLASS_LOCAL] = "local",	  [DEVICE_CLASS_ARRAY] = "array",
		[DEVICE_CLASS_FABRIC] = "fabric", [DEVICE_CLASS_CLOUD] = "cloud",
		[DEVICE_CLASS_OTHER] = "other",	  [DEVICE_CLASS_BOOT] = "boot",
	};

	return names[device_class];
}
