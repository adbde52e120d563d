// SPDX-License-Identifier: MIT
#include "sys/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libmount.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sys/sysfs.h"
#include "util/auto_close.h"
#include "util/clock.h"

#define FILEID_KERNFS 0xfe
#define ID_SUFFIX_SIZE 24
#define SEARCH_AGAIN_NS (10 * NS_PER_S)

/* Each hierarchy has its own cgroup ids, so it matters whether blkio is on version 1 or 2. */
static bool blkio_is_version_1(const struct host *host)
{
	char table[SYSFS_VALUE_SIZE];
	const char *line;

	sysfs_read(host->root, "proc/cgroups", table, sizeof(table));
	line = strstr(table, "\nblkio\t");
	return line && !g_str_has_prefix(line, "\nblkio\t0\t");
}

/*
 * Returns -1 unless `path` is the root of that hierarchy, which has the id 1. A container may see
 * only a subtree.
 */
static int open_root(const char *path, dev_t device)
{
	int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat status;

	if (dir < 0 || (!fstat(dir, &status) && status.st_dev == device && status.st_ino == 1))
		return dir;
	close(dir);
	return -1;
}

static int find_hierarchy(const struct host *host, char path[PATH_MAX], dev_t *device)
{
	struct libmnt_table *table = mnt_new_table_from_file("/proc/self/mountinfo");
	struct libmnt_iter *each = mnt_new_iter(MNT_ITER_FORWARD);
	bool is_version_1 = blkio_is_version_1(host);
	struct libmnt_fs *mount;
	int dir = -1;

	while (table && each && dir < 0 && !mnt_table_next_fs(table, each, &mount)) {
		if (!mnt_fs_match_fstype(mount, is_version_1 ? "cgroup" : "cgroup2") ||
		    (is_version_1 && mnt_fs_get_option(mount, "blkio", NULL, NULL)))
			continue;
		text_copy(path, PATH_MAX, mnt_fs_get_target(mount));
		*device = mnt_fs_get_devno(mount);
		dir = open_root(path, *device);
	}
	mnt_free_iter(each);
	mnt_unref_table(table);
	return dir;
}

/*
 * Opens the I/O controller's hierarchy, or returns -1. The mount point is cached, because a node
 * can have thousands of mounts. For the same reason, a search that failed is not repeated at once.
 */
static int open_hierarchy(const struct host *host)
{
	static char path[PATH_MAX];
	static dev_t device;
	static uint64_t next_search_ns;
	int dir = open_root(path, device);

	if (dir >= 0 || clock_ns(CLOCK_MONOTONIC) < next_search_ns)
		return dir;
	dir = find_hierarchy(host, path, &device);
	if (dir < 0)
		next_search_ns = clock_ns(CLOCK_MONOTONIC) + SEARCH_AGAIN_NS;
	return dir;
}

bool cgroups_are_visible(const struct host *host)
{
	int hierarchy = open_hierarchy(host);

	if (hierarchy >= 0)
		close(hierarchy);
	return hierarchy >= 0;
}

static bool path_of_fd(int fd, char path[PATH_MAX])
{
	char link[32];
	ssize_t length;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	length = fd < 0 ? -1 : readlink(link, path, PATH_MAX - 1);
	path[length < 0 ? 0 : length] = '\0';
	return length > 0;
}

/* A cgroup's id is its file handle, so there is no tree to search. */
static int open_by_id(int hierarchy, uint64_t id)
{
	union {
		struct file_handle handle;
		char room[sizeof(struct file_handle) + sizeof(id)];
	} buffer = { .handle = { .handle_bytes = sizeof(id), .handle_type = FILEID_KERNFS } };

	memcpy(buffer.room + offsetof(struct file_handle, f_handle), &id, sizeof(id));
	return hierarchy < 0 ? -1
			     : open_by_handle_at(hierarchy, &buffer.handle, O_PATH | O_CLOEXEC);
}

enum presence cgroup_presence(const struct host *host, uint64_t id)
{
	int hierarchy, cgroup;
	bool is_gone;

	if (!id)
		return PRESENCE_THERE;
	hierarchy = open_hierarchy(host);
	if (hierarchy < 0)
		return PRESENCE_UNKNOWN;
	cgroup = open_by_id(hierarchy, id);
	is_gone = cgroup < 0 && errno == ESTALE;
	close(hierarchy);
	if (cgroup < 0)
		return is_gone ? PRESENCE_GONE : PRESENCE_UNKNOWN;
	close(cgroup);
	return PRESENCE_THERE;
}

void cgroup_label(const char *path, uint64_t id, char *label, size_t size)
{
	text_escape(label, size - ID_SUFFIX_SIZE, path[0] ? path : "/", ESCAPE_NON_ASCII);
	/*
	 * A path that may be truncated gets its id, so that it does not merge with similar paths.
	 */
	if (strlen(label) + strlen("\\xNN") >= size - ID_SUFFIX_SIZE)
		text_append(label, size, "#%" PRIu64, id);
}

void cgroup_path(const struct host *host, uint64_t id, char *path, size_t size)
{
	int hierarchy = id ? open_hierarchy(host) : -1, cgroup = open_by_id(hierarchy, id);
	char top[PATH_MAX], full[PATH_MAX];

	if (!id) {
		text_copy(path, size, "none");
	} else if (path_of_fd(hierarchy, top) && path_of_fd(cgroup, full) &&
		   g_str_has_prefix(full, top)) {
		cgroup_label(full + strlen(top), id, path, size);
	} else {
		snprintf(path, size, "id:%" PRIu64, id);
	}
	if (cgroup >= 0)
		close(cgroup);
	if (hierarchy >= 0)
		close(hierarchy);
}

int cgroup_find(const struct host *host, const char *path, uint64_t *id, struct error *error)
{
	auto_close int hierarchy = open_hierarchy(host);
	struct stat root, status;
	char top[PATH_MAX];

	if (!path_of_fd(hierarchy, top) || fstat(hierarchy, &root))
		return error_set(
			error, -ENOENT, "no-such-cgroup",
			"cannot find the cgroup %s, because the root cgroup is not mounted here; in a container, mount the node's /sys/fs/cgroup",
			path);
	if (g_str_has_prefix(path, top) && (path[strlen(top)] == '/' || !path[strlen(top)]))
		path += strlen(top);
	if (fstatat(hierarchy, path + strspn(path, "/"), &status, AT_EMPTY_PATH) ||
	    !S_ISDIR(status.st_mode) || status.st_dev != root.st_dev)
		return error_set(error, -ENOENT, "no-such-cgroup", "there is no cgroup %s in %s",
				 path, top);
	*id = status.st_ino;
	return 0;
}
