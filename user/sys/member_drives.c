// SPDX-License-Identifier: MIT
#include "sys/member_drives.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "sys/identity.h"
#include "sys/sysfs.h"
#include "util/array_size.h"
#include "util/file.h"

#define MAX_STACK_DEPTH 8
#define EXTENDED_PARTITION_SECTORS 2 /* it only holds other partitions */

/* From best to worst. */
enum reachability {
	REACHABLE,
	UNREACHABLE,
	VANISHED,
};

struct walk {
	int root;
	const struct strings *disks;
	struct array_member *member;
	int result;
};

struct drive_id drive_id_of(int root, const char *disk)
{
	struct drive_id id;

	identity_read_serial(root, disk, id.text, sizeof(id.text));
	if (!id.text[0])
		text_copy(id.text, sizeof(id.text), disk);
	return id;
}

/* The length of the prefix that all disks and partitions of one drive share in their names. */
static int drive_name_length(const char *name)
{
	int length = 0;

	sscanf(name, "nvme%*[0-9]%n", &length);
	if (!length && (g_str_has_prefix(name, "sd") || g_str_has_prefix(name, "vd") ||
			g_str_has_prefix(name, "xvd") || g_str_has_prefix(name, "hd")))
		length = (int)strcspn(name, "0123456789");
	return length ? length : (int)strlen(name);
}

/* nvme1n2p3 is on nvme1n2, md0p1 on md0, and sdb2 on sdb. */
static int disk_name_length(const char *name)
{
	const char *letter = strrchr(name, 'p');

	if (letter && letter > name && isdigit((unsigned char)letter[-1]))
		return (int)(letter - name);
	return g_str_has_prefix(name, "nvme") ? (int)strlen(name) : drive_name_length(name);
}

void member_drives_guess(struct array_member *member)
{
	const char *name = member->name;

	WRITE(member->device, "%.*s", disk_name_length(name), name);
	text_copy(member->disk, sizeof(member->disk), member->device);
	if (g_str_has_prefix(name, "md"))
		strings_add(&member->arrays, member->device);
	else
		strings_add(
			&member->drives,
			path_of("%.*s", drive_name_length(member->device), member->device).text);
}

/* Decided by the state of the NVMe controller or SCSI device, and an NVMe path's ANA state. */
static bool is_down(int root, const char *disk)
{
	static const char *const states[] = {
		"resetting", "connecting",	  "deleting",	     "dead",
		"offline",   "transport-offline", "blocked",	     "cancel",
		"deleted",   "inaccessible",	  "persistent-loss", "change",
	};
	char state[32], ana_state[32];

	sysfs_read(root, path_of("sys/block/%s/device/state", disk).text, state, sizeof(state));
	sysfs_read(root, path_of("sys/block/%s/ana_state", disk).text, ana_state,
		   sizeof(ana_state));
	for (size_t i = 0; i < ARRAY_SIZE(states); i++)
		if (g_str_has_prefix(state, states[i]) || !strcmp(ana_state, states[i]))
			return true;
	return false;
}

/* nvme4c5n1 is a path to nvme4n1. */
static bool is_path_to(const char *path, const char *disk)
{
	int subsystem = 0, controller = 0;

	sscanf(path, "nvme%*[0-9]%nc%*[0-9]%n", &subsystem, &controller);
	return controller && !strncmp(path, disk, (size_t)subsystem) &&
	       !strcmp(path + controller, disk + subsystem);
}

static enum reachability disk_reachability(const struct walk *walk, const char *disk)
{
	char device[DISK_NAME_SIZE];
	uint64_t sectors;

	if (!sysfs_read_u64(walk->root, path_of("sys/block/%s/size", disk).text, &sectors) &&
	    !sectors)
		return UNREACHABLE;
	if (sysfs_link_part(walk->root, path_of("sys/block/%s/device", disk).text, 0, device,
			    sizeof(device)) ||
	    !g_str_has_prefix(device, "nvme-subsys"))
		return is_down(walk->root, disk) ? UNREACHABLE : REACHABLE;
	for (size_t i = 0; i < walk->disks->count; i++)
		if (is_path_to(walk->disks->items[i], disk) &&
		    !is_down(walk->root, walk->disks->items[i]))
			return REACHABLE;
	return UNREACHABLE;
}

/*
 * A vanished disk's serial can no longer be read. But a namespace can vanish alone, and while md
 * holds it no other drive gets its number, so nvme2n2 is on the drive that had nvme2n1.
 */
static enum reachability add_vanished(struct walk *walk, const char *name)
{
	const int length = drive_name_length(name);

	for (size_t i = 0; g_str_has_prefix(name, "nvme") && i < walk->disks->count; i++) {
		const char *disk = walk->disks->items[i];

		if (!strncmp(disk, name, (size_t)length) && disk[length] == 'n') {
			strings_add_unique(&walk->member->drives,
					   drive_id_of(walk->root, disk).text);
			return VANISHED;
		}
	}
	strings_add_unique(&walk->member->drives, path_of("vanished %.*s", length, name).text);
	return VANISHED;
}

static enum reachability walk_disk(struct walk *walk, const char *disk, int depth);

// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static enum reachability walk_slave(struct walk *walk, const char *disk, const char *slave,
				    int depth)
{
	const struct path link = path_of("sys/block/%s/slaves/%s", disk, slave);
	char whole[DISK_NAME_SIZE];

	if (!sysfs_exists(walk->root, path_of("%s/.", link.text).text))
		return add_vanished(walk, slave);
	if (!sysfs_exists(walk->root, path_of("%s/partition", link.text).text) ||
	    sysfs_link_part(walk->root, link.text, 1, whole, sizeof(whole)))
		text_escape(whole, sizeof(whole), slave, ESCAPE_NON_ASCII);
	return walk_disk(walk, whole, depth - 1);
}

/* dm-multipath needs only one of the devices below it. Any other device is assumed to need all. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static enum reachability walk_disk(struct walk *walk, const char *disk, int depth)
{
	enum reachability best = UNREACHABLE, worst = REACHABLE;
	struct strings slaves = { 0 };
	char uuid[16];

	if (sysfs_exists(walk->root, path_of("sys/block/%s/md", disk).text)) {
		strings_add_unique(&walk->member->arrays, disk);
		return REACHABLE;
	}
	if (depth &&
	    sysfs_list(walk->root, path_of("sys/block/%s/slaves", disk).text, &slaves) == -ENOMEM)
		walk->result = -ENOMEM;
	if (!slaves.count) {
		strings_add_unique(&walk->member->drives, drive_id_of(walk->root, disk).text);
		text_copy(walk->member->disk, sizeof(walk->member->disk), disk);
		strings_free(&slaves);
		return disk_reachability(walk, disk);
	}
	for (size_t i = 0; i < slaves.count; i++) {
		enum reachability reach = walk_slave(walk, disk, slaves.items[i], depth);

		best = reach < best ? reach : best;
		worst = reach > worst ? reach : worst;
	}
	strings_free(&slaves);
	sysfs_read(walk->root, path_of("sys/block/%s/dm/uuid", disk).text, uuid, sizeof(uuid));
	return g_str_has_prefix(uuid, "mpath-") ? best : worst;
}

int member_drives_read(int root, const struct strings *disks, struct array_member *member)
{
	struct walk walk = { root, disks, member, 0 };
	enum reachability reach = member->has_vanished
					  ? add_vanished(&walk, member->device)
					  : walk_disk(&walk, member->device, MAX_STACK_DEPTH);

	member->has_vanished = reach == VANISHED;
	member->is_unreachable = reach == UNREACHABLE;
	if (member->drives.count != 1 || member->arrays.count || member->has_vanished)
		text_copy(member->disk, sizeof(member->disk), member->device);
	return walk.result;
}

static bool is_larger(int root, const char *path, uint64_t sectors)
{
	uint64_t size;

	return sysfs_read_u64(root, path_of("%s/size", path).text, &size) || size > sectors;
}

int volume_list_holders(int root, const char *volume, struct strings *holders)
{
	struct strings disks = { 0 };
	int result = sysfs_list(root, "sys/block", &disks);

	for (size_t i = 0; i < disks.count; i++)
		if (sysfs_exists(root,
				 path_of("sys/block/%s/slaves/%s", disks.items[i], volume).text) ||
		    sysfs_exists(root,
				 path_of("sys/block/%s/md/dev-%s", disks.items[i], volume).text))
			strings_add(holders, disks.items[i]);
	strings_free(&disks);
	return result;
}

static int add_partitions(int root, const char *disk, struct strings *volumes)
{
	struct strings entries;
	int result = sysfs_list(root, path_of("sys/block/%s", disk).text, &entries);

	for (size_t i = 0; i < entries.count; i++) {
		const struct path entry = path_of("sys/block/%s/%s", disk, entries.items[i]);

		if (sysfs_exists(root, path_of("%s/partition", entry.text).text) &&
		    is_larger(root, entry.text, EXTENDED_PARTITION_SECTORS))
			strings_add(volumes, entries.items[i]);
	}
	strings_free(&entries);
	return result;
}

static int list_disk_volumes(int root, const char *disk, struct strings *volumes)
{
	const size_t before = volumes->count;
	struct strings holders = { 0 };
	int result = volume_list_holders(root, disk, &holders);
	const bool has_holder = holders.count;

	strings_free(&holders);
	if (result)
		return result;
	/* The partition table on a member belongs to its array. */
	if (!has_holder) {
		result = add_partitions(root, disk, volumes);
		if (result)
			return result;
	}
	if (volumes->count == before)
		strings_add(volumes, disk);
	return 0;
}

int drive_list_volumes(int root, const char *drive, struct strings *volumes)
{
	struct strings disks = { 0 };
	int result = sysfs_list(root, "sys/block", &disks);

	for (size_t i = 0; i < disks.count && !result; i++) {
		const struct path disk = path_of("sys/block/%s", disks.items[i]);
		uint64_t is_hidden;

		sysfs_read_u64(root, path_of("%s/hidden", disk.text).text, &is_hidden);
		if (!is_hidden && is_larger(root, disk.text, 0) &&
		    !strcmp(drive_id_of(root, disks.items[i]).text, drive))
			result = list_disk_volumes(root, disks.items[i], volumes);
	}
	strings_free(&disks);
	return result;
}
