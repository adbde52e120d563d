// SPDX-License-Identifier: MIT
#include "sys/mount_devices.h"

#include <glib.h>
#include <libmount.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "sys/container.h"
#include "sys/sysfs.h"
#include "util/array_size.h"
#include "util/file.h"

#define JOURNAL_TASK "jbd2/"

static bool is_block_device(const struct host *host, const char *name)
{
	return name[0] && sysfs_exists(host->root, path_of("sys/class/block/%s/dev", name).text);
}

static void name_number(const struct host *host, dev_t number, char name[DISK_NAME_SIZE])
{
	sysfs_link_part(host->root,
			path_of("sys/dev/block/%u:%u", major(number), minor(number)).text, 0, name,
			DISK_NAME_SIZE);
}

/* The name is empty if `node` is not a block device. */
static void name_node(const struct host *host, const char *node, char name[DISK_NAME_SIZE])
{
	struct stat status;

	name[0] = '\0';
	if (!node || node[0] != '/')
		return;
	/* A container may have no device nodes. */
	if (g_str_has_prefix(node, "/dev/") && is_block_device(host, node + strlen("/dev/")))
		text_copy(name, DISK_NAME_SIZE, node + strlen("/dev/"));
	else if (!stat(host_path(node).text, &status) && S_ISBLK(status.st_mode))
		name_number(host, status.st_rdev, name);
}

static void add_xfs_devices(const struct host *host, struct libmnt_fs *mount, struct strings *names)
{
	static const char *const options[] = { "logdev", "rtdev" };

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		char name[DISK_NAME_SIZE], *node;
		struct path path;
		size_t length;

		if (mnt_fs_get_option(mount, options[i], &node, &length))
			continue;
		path = path_of("%.*s", (int)length, node);
		name_node(host, path.text, name);
		strings_add_unique(names, name[0] ? name : path.text);
	}
}

/* An external journal is named DEVICE, and an internal one DEVICE-INODE. */
static void add_journal(const struct host *host, const char *journal, struct strings *names)
{
	if (is_block_device(host, journal))
		strings_add_unique(names, journal);
}

/*
 * In another PID namespace the jbd2 thread is hidden, so any of the node's external journals could
 * belong to this file system.
 */
static void add_every_journal(const struct host *host, const char *source, struct strings *names)
{
	struct strings journals = { 0 };
	bool is_internal = false;

	sysfs_list(host->root, "proc/fs/jbd2", &journals);
	for (size_t i = 0; i < journals.count; i++)
		is_internal |= g_str_has_prefix(journals.items[i], path_of("%s-", source).text);
	for (size_t i = 0; i < journals.count && !is_internal; i++)
		add_journal(host, journals.items[i], names);
	strings_free(&journals);
}

static void add_ext4_journal(const struct host *host, const char *source, struct strings *names)
{
	char task[16], title[64];

	if (sysfs_read(host->root, path_of("sys/fs/ext4/%s/journal_task", source).text, task,
		       sizeof(task)) ||
	    !strcmp(task, "<none>"))
		return;
	sysfs_read(host->root, path_of("proc/%s/comm", task).text, title, sizeof(title));
	if (g_str_has_prefix(title, JOURNAL_TASK))
		add_journal(host, title + strlen(JOURNAL_TASK), names);
	else
		add_every_journal(host, source, names);
}

static void list_btrfs_devices(const struct host *host, const char *uuid, struct strings *devices)
{
	sysfs_list(host->root, path_of("sys/fs/btrfs/%s/devices", uuid).text, devices);
}

static void add_btrfs_devices(const struct host *host, const char *source, struct strings *names,
			      struct strings *btrfs_uuids)
{
	struct strings uuids = { 0 };

	sysfs_list(host->root, "sys/fs/btrfs", &uuids);
	for (size_t i = 0; i < uuids.count; i++) {
		struct strings devices = { 0 };

		list_btrfs_devices(host, uuids.items[i], &devices);
		if (strings_remove(&devices, source)) {
			strings_add_unique(btrfs_uuids, uuids.items[i]);
			for (size_t j = 0; j < devices.count; j++)
				strings_add_unique(names, devices.items[j]);
		}
		strings_free(&devices);
	}
	strings_free(&uuids);
}

bool btrfs_uses_disk(const struct host *host, const char *uuid, const char *disk)
{
	struct strings devices = { 0 };
	bool uses;

	list_btrfs_devices(host, uuid, &devices);
	uses = strings_contain(&devices, disk);
	for (size_t i = 0; i < devices.count && !uses; i++)
		uses = sysfs_exists(
			host->root,
			path_of("sys/block/%s/%s/partition", disk, devices.items[i]).text);
	strings_free(&devices);
	return uses;
}

void mount_add_devices(const struct host *host, struct libmnt_fs *mount, struct strings *names,
		       struct strings *btrfs_uuids)
{
	char source[DISK_NAME_SIZE];

	if (mnt_fs_match_fstype(mount, "xfs")) {
		add_xfs_devices(host, mount, names);
	} else if (mnt_fs_match_fstype(mount, "ext3,ext4")) {
		name_number(host, mnt_fs_get_devno(mount), source);
		add_ext4_journal(host, source, names);
	} else if (mnt_fs_match_fstype(mount, "btrfs")) {
		name_node(host, mnt_fs_get_srcpath(mount), source);
		add_btrfs_devices(host, source, names, btrfs_uuids);
	}
}

struct libmnt_fs *mount_find(const char *path, struct libmnt_table **table)
{
	g_autofree char *real = NULL;

	if (host_root_is_given()) {
		*table = host_mounts();
		real = g_canonicalize_filename(path, "/");
		return *table ? mnt_table_find_target(*table, real, MNT_ITER_BACKWARD) : NULL;
	}
	*table = mnt_new_table_from_file("/proc/self/mountinfo");
	real = realpath(path, NULL);
	return *table && real ? mnt_table_find_mountpoint(*table, real, MNT_ITER_BACKWARD) : NULL;
}

void mount_name_source(const struct host *host, struct libmnt_fs *mount, char name[DISK_NAME_SIZE])
{
	if (major(mnt_fs_get_devno(mount)))
		name_number(host, mnt_fs_get_devno(mount), name);
	else
		name_node(host, mnt_fs_get_srcpath(mount), name);
}

void mount_other_devices(const struct host *host, const char *path, struct strings *names,
			 struct strings *btrfs_uuids)
{
	struct libmnt_table *table;
	struct libmnt_fs *mount = mount_find(path, &table);

	if (mount)
		mount_add_devices(host, mount, names, btrfs_uuids);
	mnt_unref_table(table);
}
