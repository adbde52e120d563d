// SPDX-License-Identifier: MIT
#include "sys/aliases.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/loop.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "sys/sysfs.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/parse.h"

/*
 * With an empty mask, FUSE answers even for a mount that root may not access, though only with the
 * device number.
 */
int file_id_read(int directory, const char *path, struct file_id *id)
{
	struct statx status;

	*id = (struct file_id){ 0 };
	if (statx(directory, path, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, 0, &status))
		return -errno;
	id->type = status.stx_mode & S_IFMT;
	if (S_ISBLK(id->type) || S_ISCHR(id->type)) {
		id->device = makedev(status.stx_rdev_major, status.stx_rdev_minor);
		return 0;
	}
	id->device = makedev(status.stx_dev_major, status.stx_dev_minor);
	id->inode = status.stx_ino;
	return 0;
}

int file_id_behind_loop(const char *name, struct file_id *id)
{
	const struct path bound = path_of("/sys/block/%s/loop", name);
	struct loop_info64 info = { 0 };
	int fd, result;

	*id = (struct file_id){ 0 };
	if (!sysfs_exists(AT_FDCWD, bound.text))
		return -ENXIO;
	fd = open(path_of("/dev/%s", name).text, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	result = ioctl(fd, LOOP_GET_STATUS64, &info) ? -errno : 0;
	close(fd);
	*id = info.lo_rdevice ? (struct file_id){ S_IFBLK, info.lo_rdevice, 0 }
			      : (struct file_id){ S_IFREG, info.lo_device, info.lo_inode };
	return result;
}

static void add_id(struct aliases *aliases, struct file_id id)
{
	aliases->ids = g_renew(struct file_id, aliases->ids, aliases->count + 1);
	aliases->ids[aliases->count++] = id;
}

/* `attribute` is the path of any file in the device's sysfs directory. */
static int add_node(struct aliases *aliases, mode_t type, const char *attribute)
{
	struct path dir = path_of("%s", attribute), real;
	char text[32], *rest = text;
	uint64_t high, low;
	int result;

	*strrchr(dir.text, '/') = '\0';
	if (!realpath(dir.text, real.text))
		return -errno;
	result = sysfs_read(AT_FDCWD, path_of("%s/dev", real.text).text, text, sizeof(text));
	if (result)
		return result;
	if (parse_u64(strsep(&rest, ":"), &high) || !rest || parse_u64(rest, &low))
		return -EINVAL;
	strings_add(&aliases->nodes, strrchr(real.text, '/') + 1);
	add_id(aliases,
	       (struct file_id){ type, makedev((unsigned int)high, (unsigned int)low), 0 });
	return 0;
}

static int add_nodes(struct aliases *aliases, mode_t type, const char *disk, const char *pattern)
{
	const struct path full = path_of("/sys/block/%s/%s", disk, pattern);
	glob_t found = { 0 };
	int result = 0;

	memory_require(glob(full.text, GLOB_BRACE, NULL, &found) != GLOB_NOSPACE);
	for (size_t i = 0; i < found.gl_pathc && !result; i++)
		result = add_node(aliases, type, found.gl_pathv[i]);
	globfree(&found);
	return result;
}

/*
 * ngXnY has the same Y as its disk. Its X may be the controller's number, while the disk's X is the
 * subsystem's.
 */
static int add_disk(struct aliases *aliases, const char *disk)
{
	int result;

	strings_add(&aliases->disks, disk);
	result = add_nodes(aliases, S_IFBLK, disk, path_of("{dev,%s*/partition}", disk).text);
	if (result)
		return result;
	if (!g_str_has_prefix(disk, "nvme"))
		return add_nodes(aliases, S_IFCHR, disk, "device/{scsi_generic,bsg}/*/dev");
	return add_nodes(aliases, S_IFCHR, disk,
			 path_of("device/{,nvme*/}{cntlid,ng*%s/dev}", strrchr(disk, 'n')).text);
}

/* The paths of native NVMe multipath are hidden, and nobody can open them. */
static bool is_other_path(const struct drive *drive, const char *disk)
{
	char wwid[sizeof(drive->wwid)];
	uint64_t is_hidden;

	if (!drive->wwid_file || !strstr(drive->wwid_file, "wwid") || !strcmp(disk, drive->name))
		return false;
	sysfs_read_u64(AT_FDCWD, path_of("/sys/block/%s/hidden", disk).text, &is_hidden);
	sysfs_read_label(AT_FDCWD, path_of("/sys/block/%s/%s", disk, drive->wwid_file).text, wwid,
			 sizeof(wwid));
	return !is_hidden && !strcmp(wwid, drive->wwid);
}

static int add_drive_and_paths(struct aliases *aliases, const struct drive *drive)
{
	struct strings disks;
	int result = sysfs_list(AT_FDCWD, "/sys/block", &disks);

	if (result)
		return result;
	result = add_disk(aliases, drive->name);
	for (size_t i = 0; i < disks.count && !result; i++)
		if (is_other_path(drive, disks.items[i]))
			result = add_disk(aliases, disks.items[i]);
	strings_free(&disks);
	return result;
}

int aliases_add_drive(struct aliases *aliases, const struct drive *drive)
{
	struct file_id backing;
	int result = add_drive_and_paths(aliases, drive);

	if (result)
		return result;
	result = file_id_behind_loop(drive->name, &backing);
	if (result)
		return result == -ENXIO ? 0 : result;
	add_id(aliases, backing);
	return 0;
}

int aliases_add_file(struct aliases *aliases, const char *path)
{
	struct file_id id;
	int result = file_id_read(AT_FDCWD, path, &id);

	if (result)
		return result;
	add_id(aliases, id);
	return 0;
}

bool aliases_have(const struct aliases *aliases, struct file_id id)
{
	for (size_t i = 0; i < aliases->count; i++)
		if (aliases->ids[i].type == id.type && aliases->ids[i].device == id.device &&
		    aliases->ids[i].inode == id.inode)
			return true;
	return false;
}

void aliases_free(struct aliases *aliases)
{
	g_free(aliases->ids);
	strings_free(&aliases->disks);
	strings_free(&aliases->nodes);
	*aliases = (struct aliases){ 0 };
}
