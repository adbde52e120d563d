// SPDX-License-Identifier: MIT
#include "util/output_check.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/file_uses.h"
#include "util/text.h"

#define CONFIGFS_MAGIC 0x62656570
#define HELD_UP_NS NS_PER_S
#define FINISH_STEPS 50
#define FINISH_STEP_US 100000
#define LEFT_UNTOUCHED ", and is left untouched: "

static const char *const use_phrases[] = {
	[FILE_INPUT] = "an input of this command",
	[FILE_OUTPUT] = "another output of this command",
	[FILE_STATE] = "one of nvmescope's own files",
};

static int write_error(const char *path, int code, struct error *error)
{
	return error_set(error, code, "cannot-write", "cannot write to %s: %s", path,
			 strerror(-code));
}

static unsigned long file_system_of(int fd)
{
	struct statfs status;

	return fstatfs(fd, &status) ? 0 : (uint32_t)status.f_type;
}

/*
 * A write to a file on these file systems is a command to the kernel, as with /proc/sysrq-trigger.
 */
static bool holds_kernel_settings(int dir)
{
	switch (file_system_of(dir)) {
	case PROC_SUPER_MAGIC:
	case SYSFS_MAGIC:
	case CONFIGFS_MAGIC:
	case CGROUP_SUPER_MAGIC:
	case CGROUP2_SUPER_MAGIC:
	case DEBUGFS_MAGIC:
	case TRACEFS_MAGIC:
		return true;
	default:
		return false;
	}
}

int output_check_target(const char *path, const struct safe_path *place, struct stat *status,
			struct error *error)
{
	int use;

	*status = (struct stat){ 0 };
	if (fstatat(place->dir, place->name, status,
		    place->is_descriptor ? 0 : AT_SYMLINK_NOFOLLOW) &&
	    errno != ENOENT)
		return write_error(path, -errno, error);
	/* As root, -o typed for -d would overwrite the start of a drive. */
	if (S_ISBLK(status->st_mode))
		return error_set(
			error, -EINVAL, "output-is-device",
			"%s is a block device" LEFT_UNTOUCHED "-o names a file, -d a device", path);
	if (S_ISDIR(status->st_mode))
		return write_error(path, -EISDIR, error);
	if (S_ISCHR(status->st_mode) || S_ISFIFO(status->st_mode) || S_ISSOCK(status->st_mode))
		return 0;
	if (status->st_mode && !place->is_descriptor && holds_kernel_settings(place->dir))
		return error_set(error, -EINVAL, "output-is-device",
				 "%s is a kernel control file" LEFT_UNTOUCHED "name a plain file",
				 path);
	use = file_find_use(place, true);
	if (use <= FILE_UNUSED)
		return use ? write_error(path, use, error) : 0;
	return error_set(error, -EEXIST, "output-in-use",
			 "%s is %s" LEFT_UNTOUCHED "name another file to write", path,
			 use_phrases[use]);
}

/*
 * The kernel denies a read lease on a file that is open for writing, also by a loop device, swap or
 * nvmet.
 */
static bool is_lease_denied(int fd)
{
	return fcntl(fd, F_SETLEASE, F_RDLCK) && errno == EAGAIN;
}

/*
 * A process may have the file open only because a hung drive delays its last write, as happens to
 * an interrupted trace. This waits for writeback that is under way, and starts none. Returns
 * whether the writer has then gone.
 */
static bool await_held_up_writer(int fd)
{
	const uint64_t begin_ns = clock_ns(CLOCK_MONOTONIC);

	if (sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE) ||
	    clock_ns(CLOCK_MONOTONIC) - begin_ns < HELD_UP_NS)
		return false;
	for (int step = 0; step < FINISH_STEPS; step++) {
		if (!is_lease_denied(fd))
			return true;
		usleep(FINISH_STEP_US);
	}
	return false;
}

/* Network file systems deny leases for reasons of their own. */
static bool has_writer(const struct safe_path *place)
{
	const unsigned long type = file_system_of(place->dir);
	bool is_denied;
	int fd;

	if (type == NFS_SUPER_MAGIC || type == CIFS_SUPER_MAGIC || type == SMB2_SUPER_MAGIC)
		return false;
	fd = openat(place->dir, place->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return false;
	is_denied = is_lease_denied(fd) && !await_held_up_writer(fd);
	close(fd);
	return is_denied;
}

int output_refuse_busy(const char *path, struct error *error)
{
	return error_set(error, -EBUSY, "output-being-written",
			 "%s is being written by another process or a device" LEFT_UNTOUCHED
			 "name another file to write",
			 path);
}

/* Returns why the file cannot be renamed or replaced, or NULL if it can. */
static const char *find_obstacle(const struct safe_path *place)
{
	struct statx file;
	struct stat dir;

	if (statx(place->dir, place->name, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &file))
		return errno == ENOENT ? NULL : strerror(errno);
	if (S_ISDIR(file.stx_mode))
		return "a directory has that name";
	if (file.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		return "a mount point cannot be renamed";
	if (file.stx_attributes & (STATX_ATTR_IMMUTABLE | STATX_ATTR_APPEND))
		return "an immutable or append-only file cannot be renamed";
	if (faccessat(place->dir, ".", W_OK, AT_EACCESS) || fstat(place->dir, &dir))
		return strerror(errno);
	if (geteuid() && (dir.st_mode & S_ISVTX) && file.stx_uid != geteuid() &&
	    dir.st_uid != geteuid())
		return "another user's file cannot be renamed in this directory";
	return NULL;
}

static const char *find_obstacle_at_old(const struct safe_path *place)
{
	struct safe_path old = *place;
	const char *obstacle;
	int use;

	if (strlen(place->name) + strlen(OLD_SUFFIX) >= sizeof(old.name))
		return strerror(ENAMETOOLONG);
	WRITE(old.name, OLD_SUFFIX);
	obstacle = find_obstacle(&old);
	if (obstacle)
		return obstacle;
	use = file_find_use(&old, false);
	if (use)
		return use < 0 ? strerror(-use) : use_phrases[use];
	return has_writer(&old) ? "another process is writing to that file" : NULL;
}

int output_check_keeping(const char *path, const struct safe_path *place, struct error *error)
{
	const char *obstacle;

	if (has_writer(place))
		return output_refuse_busy(path, error);
	obstacle = find_obstacle(place);
	if (!obstacle)
		obstacle = find_obstacle_at_old(place);
	if (!obstacle)
		return 0;
	return error_set(error, -EEXIST, "cannot-keep-old-output",
			 "%s cannot be kept as %s" OLD_SUFFIX " (%s)" LEFT_UNTOUCHED
			 "name another file to write",
			 path, place->name, obstacle);
}
