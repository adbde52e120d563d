// SPDX-License-Identifier: MIT
#include <glib.h>
#include <libmount.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "sys/node.h"
#include "sys/sysfs.h"
#include "util/file.h"
#include "util/parse.h"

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

static const char *disk_numbered(const struct host *host, dev_t number)
{
	for (size_t i = 0; i < host->disk_count; i++)
		if (has_number(host, host->disks[i]->name, number))
			return host->disks[i]->device;
	for (size_t i = 0; i < host->skipped.count; i++)
		if (has_number(host, host->skipped.items[i], number))
			return host->skipped.items[i];
	return "";
}

static void add_mount(const struct host *host, struct node_facts *facts, struct libmnt_fs *mount)
{
	struct xfs_mount *added;

	facts->mounts = g_renew(struct xfs_mount, facts->mounts, facts->mount_count + 1);
	added = &facts->mounts[facts->mount_count++];
	*added = (struct xfs_mount){
		.stripe_unit_bytes = option_bytes(mount, "sunit"),
		.stripe_width_bytes = option_bytes(mount, "swidth"),
		.log_buffer_bytes = option_bytes(mount, "logbsize"),
		.has_noatime = !mnt_fs_get_option(mount, "noatime", NULL, NULL),
	};
	text_escape(added->target, sizeof(added->target), mnt_fs_get_target(mount),
		    ESCAPE_NON_ASCII);
	text_escape(added->device, sizeof(added->device),
		    disk_numbered(host, mnt_fs_get_devno(mount)), ESCAPE_NON_ASCII);
}

/* sysfs has a directory for each XFS that is mounted in any namespace. */
static void note_unseen_mounts(const struct host *host, struct node *node)
{
	struct node_facts *facts = &node->facts;

	for (size_t i = 0; i < node->arrays.count; i++) {
		const char *name = node->arrays.items[i].name;
		bool is_seen = false;

		for (size_t j = 0; j < facts->mount_count; j++)
			is_seen |= !strcmp(facts->mounts[j].device, name);
		if (!is_seen && sysfs_exists(host->root, path_of("sys/fs/xfs/%s", name).text))
			node_facts_add_unread(
				facts, path_of("XFS of %s", name).text,
				"it is mounted only in another mount namespace; run nvmescope in the node's mount namespace");
	}
}

void node_read_mounts(const struct host *host, const char *root, struct node *node)
{
	struct libmnt_table *table =
		mnt_new_table_from_file(path_of("%s/proc/self/mountinfo", root).text);
	struct libmnt_iter *each = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_fs *mount;

	if (!table || !each) {
		node_facts_add_unread(&node->facts, "XFS", "cannot read proc/self/mountinfo");
		goto out;
	}
	/* A file system that is mounted again, as for each container, counts once. */
	while (!mnt_table_next_fs(table, each, &mount))
		if (mnt_fs_match_fstype(mount, "xfs") && mnt_fs_get_target(mount) &&
		    mnt_table_find_devno(table, mnt_fs_get_devno(mount), MNT_ITER_FORWARD) == mount)
			add_mount(host, &node->facts, mount);
	note_unseen_mounts(host, node);
out:
	mnt_unref_table(table);
	mnt_free_iter(each);
}
