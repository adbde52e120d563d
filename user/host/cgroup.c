// SPDX-License-Identifier: MIT
#include "host/cgroup.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/vector.h"

#define FILEID_KERNFS 0xfe
#define ID_SUFFIX_SIZE 24

/* Ids belong to one hierarchy: version 1's blkio if that is mounted, and otherwise version 2. */
static int open_hierarchy(const struct host *host)
{
	static const char *const mounts[] = { "sys/fs/cgroup/blkio/tasks",
					      "sys/fs/cgroup/unified/cgroup.procs",
					      "sys/fs/cgroup/cgroup.procs" };
	char folder[64];

	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		if (faccessat(host->root, mounts[i], F_OK, 0))
			continue;
		snprintf(folder, sizeof(folder), "%.*s", (int)(strrchr(mounts[i], '/') - mounts[i]),
			 mounts[i]);
		return openat(host->root, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	}
	return -1;
}

static bool path_of(int fd, char path[PATH_MAX])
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

void cgroup_path(const struct host *host, uint64_t id, char *path, size_t size)
{
	int hierarchy = id ? open_hierarchy(host) : -1, cgroup = open_by_id(hierarchy, id);
	char top[PATH_MAX], full[PATH_MAX];

	if (!id) {
		text_copy(path, size, "none");
	} else if (path_of(hierarchy, top) && path_of(cgroup, full) &&
		   text_starts_with(full, top)) {
		const char *below = full + strlen(top);

		text_escape(path, size - ID_SUFFIX_SIZE, below[0] ? below : "/", ESCAPE_NON_ASCII);
		/* A path that may have been cut must not merge with its neighbours. */
		if (strlen(path) + strlen("\\xNN") >= size - ID_SUFFIX_SIZE)
			text_append(path, size, "#%" PRIu64, id);
	} else {
		snprintf(path, size, "id:%" PRIu64, id);
	}
	if (cgroup >= 0)
		close(cgroup);
	if (hierarchy >= 0)
		close(hierarchy);
}
