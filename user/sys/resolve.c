// SPDX-License-Identifier: MIT
#include "sys/resolve.h"

#include <errno.h>
#include <libmount.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "sys/container.h"
#include "sys/mount_devices.h"
#include "sys/sysfs.h"
#include "util/worker.h"

/* `link` is a block device's link in sysfs. */
static bool from_block_link(const struct host *host, const char *link, struct resolved *resolved)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/partition", link);
	resolved->is_partition = sysfs_exists(host->root, path);
	return !sysfs_link_part(host->root, link, resolved->is_partition, resolved->name,
				sizeof(resolved->name));
}

static bool from_block_number(const struct host *host, dev_t number, struct resolved *resolved)
{
	char link[64];

	snprintf(link, sizeof(link), "sys/dev/block/%u:%u", major(number), minor(number));
	return from_block_link(host, link, resolved);
}

static bool from_name(const struct host *host, const char *name, struct resolved *resolved)
{
	char link[DISK_NAME_SIZE + 32], suffix[DISK_NAME_SIZE];

	if (strlen(name) >= DISK_NAME_SIZE || strchr(name, '/') || name[0] == '.' || !name[0])
		return false;
	/* ng0n1 is the passthrough node of nvme0n1. */
	if (sscanf(name, "ng%29[0-9n]", suffix) == 1 && strlen(suffix) + 2 == strlen(name))
		snprintf(link, sizeof(link), "sys/class/block/nvme%s", suffix);
	else
		snprintf(link, sizeof(link), "sys/class/block/%s", name);
	if (from_block_link(host, link, resolved))
		return true;
	snprintf(link, sizeof(link), "sys/class/nvme/%s", name);
	text_copy(resolved->name, sizeof(resolved->name), name);
	return sysfs_exists(host->root, link);
}

static bool from_character_number(const struct host *host, dev_t number, struct resolved *resolved)
{
	char link[64], name[DISK_NAME_SIZE];

	snprintf(link, sizeof(link), "sys/dev/char/%u:%u", major(number), minor(number));
	return !sysfs_link_part(host->root, link, 0, name, sizeof(name)) &&
	       from_name(host, name, resolved);
}

/* btrfs gives its files a made-up device number; the mount table has a real one. */
static int from_mount_table(const struct host *host, const char *path, struct resolved *resolved,
			    struct error *error)
{
	struct libmnt_table *table;
	struct libmnt_fs *mount = mount_find(path, &table);
	char source[DISK_NAME_SIZE] = "";
	int result = 0;

	if (mount)
		mount_name_source(host, mount, source);
	if (!mount && host_root_is_given())
		result = error_set(
			error, -ENODEV, "no-such-device",
			"'%.200s' is neither a device nor one of the node's mount points; with --host-root, name one of those",
			path);
	else if (!from_name(host, source, resolved))
		result = error_set(error, -ENODEV, "not-a-block-device",
				   "%s is on %s, which has no block device: name the device itself",
				   path, mount ? mnt_fs_get_fstype(mount) : "a file system");
	mnt_unref_table(table);
	return result;
}

static int refuse_unknown(const struct host *host, const char *argument, struct error *error)
{
	struct strings known = { 0 };
	char names[160];

	for (size_t i = 0; i < host->disk_count; i++)
		if (host->disks[i]->kind != DISK_BIO_BASED && host->disks[i]->state.size_bytes)
			strings_add_unique(&known, host->disks[i]->device);
	strings_summarize(&known, names, sizeof(names));
	strings_free(&known);
	if (strchr(argument, ','))
		return error_set(error, -ENODEV, "no-such-device",
				 "no device or path '%.200s': give -d once per device", argument);
	return error_set(error, -ENODEV, "no-such-device",
			 "no device or path '%.200s': name a device that lsblk lists%s%s%s",
			 argument, names[0] ? " (" : "", names, names[0] ? ")" : "");
}

int resolve_device(const struct host *host, const char *argument, struct resolved *resolved,
		   struct error *error)
{
	/* Hidden disks have no node, and a container may have none at all. */
	const char *name =
		g_str_has_prefix(argument, "/dev/") ? argument + strlen("/dev/") : argument;
	struct stat status;
	int code;

	*resolved = (struct resolved){ 0 };
	/* Try it as a name first, because the working directory may be on the drive that hangs. */
	resolved->is_bare_name = name == argument && from_name(host, name, resolved);
	if (resolved->is_bare_name)
		return 0;
	/* The node's file systems need not be mounted below the host root. */
	if (host_root_is_given() && name == argument)
		return from_mount_table(host, argument, resolved, error);
	code = -worker_stat(host_path(argument).text, &status, error);
	if (code && from_name(host, name, resolved))
		return 0;
	if (code == ENOENT || code == ENOTDIR || code == ENAMETOOLONG)
		return refuse_unknown(host, argument, error);
	if (code)
		return -code;

	if (S_ISBLK(status.st_mode)) {
		if (from_block_number(host, status.st_rdev, resolved))
			return 0;
		return refuse_unknown(host, argument, error);
	}
	if (S_ISCHR(status.st_mode)) {
		if (from_character_number(host, status.st_rdev, resolved))
			return 0;
		return error_set(
			error, -ENOTBLK, "not-a-block-device",
			"%s is not a block device or an NVMe node: name one that lsblk lists",
			argument);
	}
	if (from_block_number(host, status.st_dev, resolved))
		return 0;
	return from_mount_table(host, argument, resolved, error);
}
