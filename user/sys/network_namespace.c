// SPDX-License-Identifier: MIT
#include "sys/network_namespace.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "sys/container.h"
#include "sys/sysfs.h"
#include "util/auto_close.h"
#include "util/file.h"

static bool is_namespace(int fd, const struct stat *own, uint32_t number)
{
	struct stat status;

	return !fstat(fd, &status) && status.st_dev == own->st_dev && status.st_ino == number;
}

/* `suffix` leads from each entry of the directory to a namespace. Returns a descriptor, or -1. */
static int find_below(const char *directory, const char *suffix, const struct stat *own,
		      uint32_t number)
{
	struct strings names;
	int found = -1;

	sysfs_list(AT_FDCWD, directory, &names);
	for (size_t i = 0; i < names.count && found < 0; i++) {
		found = open(path_of("%s/%s%s", directory, names.items[i], suffix).text,
			     O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		if (found >= 0 && !is_namespace(found, own, number)) {
			close(found);
			found = -1;
		}
	}
	strings_free(&names);
	return found;
}

int network_namespace_run(uint32_t number, int (*work)(void *context), void *context)
{
	auto_close int home = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC), other = -1;
	struct stat own;
	int result;

	if (home < 0 || fstat(home, &own))
		return -errno;
	if (own.st_ino == number)
		return work(context);
	other = find_below(host_path("/run/netns").text, "", &own, number);
	if (other < 0)
		other = find_below(host_path("/proc").text, "/ns/net", &own, number);
	if (other < 0)
		return -ENOENT;
	/* Going to its own namespace first proves that the way back is allowed. */
	if (setns(home, CLONE_NEWNET) || setns(other, CLONE_NEWNET))
		return -errno;
	result = work(context);
	if (setns(home, CLONE_NEWNET))
		abort();
	return result;
}
