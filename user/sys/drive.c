// SPDX-License-Identifier: MIT
#include "sys/drive.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "sys/sysfs.h"
#include "util/array_size.h"
#include "util/auto_close.h"
#include "util/file.h"
#include "util/parse.h"

#define DEVICES "/sys/devices/"

static const char *read_wwid(const char *name, char *wwid, size_t size)
{
	static const char *const files[] = { "wwid",	"device/wwid", "serial",
					     "md/uuid", "dm/uuid",     "loop/backing_file" };

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		sysfs_read_label(AT_FDCWD, path_of("/sys/block/%s/%s", name, files[i]).text, wwid,
				 size);
		if (wwid[0])
			return files[i];
	}
	return NULL;
}

static dev_t read_number(int disk)
{
	char text[32], *colon;
	uint64_t high, low;

	sysfs_read(disk, "dev", text, sizeof(text));
	colon = strchr(text, ':');
	if (!colon)
		return 0;
	*colon = '\0';
	return parse_u64(text, &high) || parse_u64(colon + 1, &low)
		       ? 0
		       : makedev((unsigned int)high, (unsigned int)low);
}

/* A multipath namespace's sysfs path is virtual, so start from its PCI address if it has one. */
static void read_pci_location(struct drive *drive)
{
	const char *address = drive->identity.pci_address;
	const struct path link = address[0] ? path_of("/sys/bus/pci/devices/%s", address)
					    : path_of("/sys/block/%s", drive->name);
	struct path real;

	drive->pci = pci_read(AT_FDCWD, address[0] ? link.text : "");
	if (realpath(link.text, real.text) && g_str_has_prefix(real.text, DEVICES "pci"))
		text_escape(drive->route, sizeof(drive->route), real.text + strlen(DEVICES),
			    ESCAPE_NON_ASCII);
}

/*
 * Whether the attribute has the `wanted` value on any controller of the disk, or of a multipath
 * namespace's subsystem. `last` gets the last value that was read.
 */
static bool any_controller_has(const char *name, const char *attribute, const char *wanted,
			       char *last, size_t size)
{
	glob_t found = { 0 };
	bool has = false;

	last[0] = '\0';
	glob(path_of("/sys/block/%s/device/{,nvme*/}%s", name, attribute).text, GLOB_BRACE, NULL,
	     &found);
	for (size_t i = 0; i < found.gl_pathc && !has; i++)
		has = !sysfs_read_label(AT_FDCWD, found.gl_pathv[i], last, size) &&
		      !strcmp(last, wanted);
	globfree(&found);
	return has;
}

/* These attributes take a lock that a hung drive may hold. */
static int read_limits(int disk, struct drive *drive)
{
	struct guard guard = { 0 };
	struct guarded guarded = { &guard, disk, drive->diskseq, false };
	uint64_t sector_bytes, rotational;
	char zoned[24];
	int result = guard_read_u64(&guarded, "queue/logical_block_size", &sector_bytes);

	guard_read_u64(&guarded, "queue/rotational", &rotational);
	guard_read(&guarded, "queue/zoned", zoned, sizeof(zoned));
	guard_close(&guard);
	drive->sector_bytes = (uint32_t)sector_bytes;
	drive->rotational = rotational;
	drive->is_zoned = !strcmp(zoned, "host-managed");
	return result;
}

static int read_drive(int root, int disk, struct drive *drive, struct error *error)
{
	uint64_t sectors, is_read_only;
	char transport[16];
	struct stat status;
	int result;

	drive->number = read_number(disk);
	if (stat(drive->node, &status) || !S_ISBLK(status.st_mode) ||
	    status.st_rdev != drive->number)
		return error_set(
			error, -ENODEV, "no-such-device",
			"%s has no device node in /dev: if it is an NVMe multipath path, name its namespace instead",
			drive->name);
	sysfs_read_u64(disk, "diskseq", &drive->diskseq);
	sysfs_read_u64(disk, "size", &sectors);
	sysfs_read_u64(disk, "ro", &is_read_only);
	any_controller_has(drive->name, "state", "live", drive->state, sizeof(drive->state));
	drive->is_remote = !any_controller_has(drive->name, "transport", "pcie", transport,
					       sizeof(transport)) &&
			   transport[0];
	drive->size_bytes = sectors * 512;
	drive->is_read_only = is_read_only;
	drive->identity = identity_read(root, drive->name);
	drive->wwid_file = read_wwid(drive->name, drive->wwid, sizeof(drive->wwid));
	read_pci_location(drive);
	result = read_limits(disk, drive);
	return result ? error_set(error, result, "cannot-read",
				  "cannot read the settings of %s: %s", drive->name,
				  result == -EWOULDBLOCK ? "it may be hung" : strerror(-result))
		      : 0;
}

int drive_read(const char *name, struct drive *drive, struct error *error)
{
	auto_close int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	auto_close int disk =
		open(path_of("/sys/block/%s", name).text, O_PATH | O_DIRECTORY | O_CLOEXEC);

	*drive = (struct drive){ 0 };
	text_copy(drive->name, sizeof(drive->name), name);
	text_append(drive->node, sizeof(drive->node), "/dev/%s", name);
	if (root < 0 || disk < 0)
		return error_set(error, -ENODEV, "no-such-device", "there is no disk %s", name);
	return read_drive(root, disk, drive, error);
}

static struct path link_of(dev_t number)
{
	return path_of("/sys/dev/block/%u:%u", major(number), minor(number));
}

/* Returns whether it is a partition, and names the whole disk. */
static bool name_disk(const char *link, char name[DISK_NAME_SIZE])
{
	bool is_partition = sysfs_exists(AT_FDCWD, path_of("%s/partition", link).text);

	sysfs_link_part(AT_FDCWD, link, is_partition, name, DISK_NAME_SIZE);
	return is_partition;
}

int drive_find(const char *argument, struct drive *drive, struct error *error)
{
	char name[DISK_NAME_SIZE];
	struct stat status;
	struct path link;

	if (!strchr(argument, '/'))
		link = path_of("/sys/class/block/%s", argument);
	else if (stat(argument, &status))
		return error_set(error, -errno, "cannot-read", "cannot access %s: %s", argument,
				 strerror(errno));
	else if (S_ISBLK(status.st_mode))
		link = link_of(status.st_rdev);
	else
		return error_set(error, -ENOTBLK, "not-a-block-device",
				 "%s is not a block device: name one that lsblk lists", argument);
	if (name_disk(link.text, name))
		return error_set(error, -EINVAL, "is-partition",
				 "%s is a partition of %s: give whole drives", argument, name);
	if (!name[0])
		return error_set(error, -ENODEV, "no-such-device",
				 "no block device '%.200s': name one that lsblk lists", argument);
	return drive_read(name, drive, error);
}

int drive_find_wwid(const char *wwid, struct drive *drive, struct error *error)
{
	struct strings names;
	size_t found = 0;

	sysfs_list(AT_FDCWD, "/sys/block", &names);
	for (size_t i = 0; i < names.count; i++) {
		char other[sizeof(drive->wwid)];
		struct drive match;

		if (read_wwid(names.items[i], other, sizeof(other)) && !strcmp(other, wwid) &&
		    !drive_read(names.items[i], &match, error) && match.size_bytes) {
			*drive = match;
			found++;
		}
	}
	strings_free(&names);
	return found == 1 ? 0
			  : error_set(error, -ENODEV, "no-such-device",
				      "%s device has the identity %s",
				      found ? "more than one" : "no", wwid);
}

bool drive_state_is_usable(const char *state)
{
	return !state[0] || !strcmp(state, "live") || !strcmp(state, "running");
}

bool drive_covers(const struct drive *drive, dev_t number)
{
	char name[DISK_NAME_SIZE];

	name_disk(link_of(number).text, name);
	return !strcmp(name, drive->name);
}

int drive_list_partitions(const struct drive *drive, struct strings *partitions)
{
	struct strings entries;
	int result = sysfs_list(AT_FDCWD, path_of("/sys/block/%s", drive->name).text, &entries);

	*partitions = (struct strings){ 0 };
	for (size_t i = 0; i < entries.count; i++) {
		const char *entry = entries.items[i];

		if (sysfs_exists(AT_FDCWD,
				 path_of("/sys/block/%s/%s/partition", drive->name, entry).text))
			strings_add(partitions, entry);
	}
	strings_free(&entries);
	return result;
}
