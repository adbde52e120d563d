// SPDX-License-Identifier: MIT
#include <errno.h>
#include <libmount.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "sys/inventory.h"
#include "sys/sysfs.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/vector.h"

/* XFS shows its stripe in 512-byte sectors, and its log buffers as "256k". 0 if it is absent. */
static uint64_t option_bytes(struct libmnt_fs *mount, const char *name)
{
	static const struct unit units[] = { { "", 512 }, { "k", 1024 }, { 0 } };
	char *value = NULL, text[16];
	size_t length = 0;
	double bytes;

	if (mnt_fs_get_option(mount, name, &value, &length) || !value || length >= sizeof(text))
		return 0;
	text_copy(text, length + 1, value);
	return parse_quantity(text, units, &bytes) || bytes > UINT32_MAX ? 0 : (uint64_t)bytes;
}

static bool has_number(const struct host *host, const char *name, dev_t number)
{
	char text[32];

	sysfs_read(host->root, path_of("sys/block/%s/dev", name).text, text, sizeof(text));
	return !strcmp(text, path_of("%u:%u", major(number), minor(number)).text);
}

static const char *disk_numbered(const struct inventory *inventory, dev_t number)
{
	const struct host *host = &inventory->host;

	for (size_t i = 0; i < host->disk_count; i++)
		if (has_number(host, host->disks[i]->name, number))
			return host->disks[i]->device;
	for (size_t i = 0; i < inventory->unread_disks.count; i++)
		if (has_number(host, inventory->unread_disks.items[i], number))
			return inventory->unread_disks.items[i];
	return "";
}

static int add_mount(struct inventory *inventory, struct libmnt_fs *mount)
{
	struct xfs_mount *added =
		vector_grow(inventory->mounts, inventory->mount_count, sizeof(*added));

	if (!added)
		return -ENOMEM;
	inventory->mounts = added;
	added += inventory->mount_count++;
	*added = (struct xfs_mount){
		.stripe_unit_bytes = option_bytes(mount, "sunit"),
		.stripe_width_bytes = option_bytes(mount, "swidth"),
		.log_buffer_bytes = option_bytes(mount, "logbsize"),
		.has_noatime = !mnt_fs_get_option(mount, "noatime", NULL, NULL),
	};
	text_escape(added->target, sizeof(added->target), mnt_fs_get_target(mount),
		    ESCAPE_NON_ASCII);
	text_escape(added->device, sizeof(added->device),
		    disk_numbered(inventory, mnt_fs_get_devno(mount)), ESCAPE_NON_ASCII);
	return 0;
}

/* sysfs has a directory for each XFS that is mounted in any namespace. */
static int note_unseen_mounts(struct inventory *inventory)
{
	static const struct error elsewhere = {
		.text = "it is mounted only in another mount namespace; run it in the node's"
	};

	for (size_t i = 0; i < inventory->arrays.count; i++) {
		const char *name = inventory->arrays.items[i].name;
		bool is_seen = false;

		for (size_t j = 0; j < inventory->mount_count; j++)
			is_seen |= !strcmp(inventory->mounts[j].device, name);
		if (!is_seen &&
		    sysfs_exists(inventory->host.root, path_of("sys/fs/xfs/%s", name).text) &&
		    inventory_add_coverage_warning(inventory, path_of("XFS of %s", name).text,
						   &elsewhere))
			return -ENOMEM;
	}
	return 0;
}

int inventory_read_mounts(struct inventory *inventory, const char *root)
{
	struct libmnt_iter *each = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_table *table;
	char path[PATH_MAX] = "";
	struct libmnt_fs *mount;
	int result = each ? 0 : -ENOMEM;

	text_append(path, sizeof(path), "%s/proc/self/mountinfo", root);
	table = mnt_new_table_from_file(path);
	if (!table && !result)
		result = inventory_add_coverage_warning(
			inventory, "XFS",
			&(struct error){ .text = "cannot read proc/self/mountinfo" });
	/* A file system that is mounted again, as for each container, counts once. */
	while (table && !result && !mnt_table_next_fs(table, each, &mount))
		if (mnt_fs_match_fstype(mount, "xfs") && mnt_fs_get_target(mount) &&
		    mnt_table_find_devno(table, mnt_fs_get_devno(mount), MNT_ITER_FORWARD) == mount)
			result = add_mount(inventory, mount);
	if (table && !result)
		result = note_unseen_mounts(inventory);
	mnt_unref_table(table);
	mnt_free_iter(each);
	return result;
}
