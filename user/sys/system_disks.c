// SPDX-License-Identifier: MIT
#include "sys/system_disks.h"

#include <glib.h>
#include <libmount.h>

#include "sys/mount_devices.h"
#include "sys/sysfs.h"
#include "util/array_size.h"
#include "util/file.h"

/* The root may have no block device, as with ZFS or an overlay, so the others count too. */
static bool is_system_mount(struct libmnt_fs *mount)
{
	static const char *const targets[] = {
		"/", "/usr", "/sysroot", "/boot", "/boot/efi", "/efi"
	};

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		if (mnt_fs_streq_target(mount, targets[i]))
			return true;
	return false;
}

static void add_whole_disk(const struct host *host, const char *name, struct strings *disks)
{
	const struct path link = path_of("sys/class/block/%s", name);
	const bool is_partition = sysfs_exists(host->root, path_of("%s/partition", link.text).text);
	char whole[DISK_NAME_SIZE];

	if (name[0] && !sysfs_link_part(host->root, link.text, is_partition, whole, sizeof(whole)))
		strings_add_unique(disks, whole);
}

static void add_mount(const struct host *host, struct libmnt_fs *mount, struct strings *disks)
{
	struct strings others = { 0 }, unused = { 0 };
	char source[DISK_NAME_SIZE];

	mount_name_source(host, mount, source);
	add_whole_disk(host, source, disks);
	/* Another file system's journal could be taken for this one's, so only btrfs is asked. */
	if (mnt_fs_match_fstype(mount, "btrfs"))
		mount_add_devices(host, mount, &others, &unused);
	for (size_t i = 0; i < others.count; i++)
		add_whole_disk(host, others.items[i], disks);
	strings_free(&others);
	strings_free(&unused);
}

void system_disks_list(const struct host *host, struct libmnt_table *mounts, struct strings *disks)
{
	struct libmnt_iter *each = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_fs *mount;

	while (mounts && each && !mnt_table_next_fs(mounts, each, &mount))
		if (is_system_mount(mount))
			add_mount(host, mount, disks);
	mnt_free_iter(each);
}
