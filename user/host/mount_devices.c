// SPDX-License-Identifier: MIT
#include "host/mount_devices.h"

#include <libmount.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "base/vector.h"
#include "host/sysfs.h"

#define JOURNAL_TASK "jbd2/"

/* Empty if the node is no block device. */
static void name_node(const struct host *host, const char *node, char name[DISK_NAME_SIZE])
{
	struct stat status;

	name[0] = '\0';
	if (node && node[0] == '/' && !stat(node, &status) && S_ISBLK(status.st_mode))
		sysfs_link_part(
			host->root,
			path_of("sys/dev/block/%u:%u", major(status.st_rdev), minor(status.st_rdev))
				.text,
			0, name, DISK_NAME_SIZE);
}

static int add_of_xfs(const struct host *host, struct libmnt_fs *mount, struct strings *names)
{
	static const char *const options[] = { "logdev", "rtdev" };
	int result = 0;

	for (size_t i = 0; i < ARRAY_SIZE(options) && !result; i++) {
		char name[DISK_NAME_SIZE], *node;
		size_t length;

		if (mnt_fs_get_option(mount, options[i], &node, &length))
			continue;
		name_node(host, path_of("%.*s", (int)length, node).text, name);
		result = name[0] ? strings_add_unique(names, name) : 0;
	}
	return result;
}

/* The journal's thread is jbd2/DEVICE, and for a journal inside the file system jbd2/DEVICE-INODE.
 */
static int add_of_ext4(const struct host *host, const char *source, struct strings *names)
{
	char task[16], title[64];
	const char *name = title + strlen(JOURNAL_TASK);

	if (sysfs_read(host->root, path_of("sys/fs/ext4/%s/journal_task", source).text, task,
		       sizeof(task)) ||
	    sysfs_read(host->root, path_of("proc/%s/comm", task).text, title, sizeof(title)) ||
	    !text_starts_with(title, JOURNAL_TASK) ||
	    !sysfs_exists(host->root, path_of("sys/class/block/%s", name).text))
		return 0;
	return strings_add_unique(names, name);
}

static int add_of_btrfs(const struct host *host, const char *source, struct strings *names)
{
	struct strings volumes = { 0 };
	int result = 0;

	sysfs_list(host->root, "sys/fs/btrfs", &volumes);
	for (size_t i = 0; i < volumes.count && !result; i++) {
		struct strings devices = { 0 };

		sysfs_list(host->root, path_of("sys/fs/btrfs/%s/devices", volumes.items[i]).text,
			   &devices);
		if (strings_remove(&devices, source))
			for (size_t j = 0; j < devices.count && !result; j++)
				result = strings_add_unique(names, devices.items[j]);
		strings_free(&devices);
	}
	strings_free(&volumes);
	return result;
}

static int add_of_mount(const struct host *host, struct libmnt_fs *mount, struct strings *names)
{
	char source[DISK_NAME_SIZE];

	if (mnt_fs_match_fstype(mount, "xfs"))
		return add_of_xfs(host, mount, names);
	if (!mnt_fs_match_fstype(mount, "ext3,ext4,btrfs"))
		return 0;
	name_node(host, mnt_fs_get_srcpath(mount), source);
	if (!source[0])
		return 0;
	return mnt_fs_match_fstype(mount, "btrfs") ? add_of_btrfs(host, source, names)
						   : add_of_ext4(host, source, names);
}

int mount_other_devices(const struct host *host, const char *path, struct strings *names)
{
	struct libmnt_table *table = mnt_new_table_from_file("/proc/self/mountinfo");
	char *real = realpath(path, NULL);
	struct libmnt_fs *mount =
		table && real ? mnt_table_find_mountpoint(table, real, MNT_ITER_BACKWARD) : NULL;
	int result = mount ? add_of_mount(host, mount, names) : 0;

	free(real);
	mnt_unref_table(table);
	return result;
}
