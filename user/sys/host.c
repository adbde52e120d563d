// SPDX-License-Identifier: MIT
#include "sys/host.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sys/sysfs.h"
#include "util/clock.h"
#include "util/parse.h"

static void free_disks(struct disk **disks, size_t count)
{
	for (size_t i = 0; i < count; i++)
		disk_unref(disks[i]);
	g_free(disks);
}

static int open_root(struct host *host, const char *root, bool is_copy, struct error *error)
{
	*host = (struct host){ .root = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC),
			       .is_copy = is_copy };
	if (host->root < 0)
		return error_set(error, -errno, "cannot-read", "cannot open %s: %s", root,
				 strerror(errno));
	host->cgroup_namer = cgroup_namer_new(host->root);
	sysfs_read_label(host->root, "proc/sys/kernel/hostname", host->hostname,
			 sizeof(host->hostname));
	sysfs_read_label(host->root, "proc/sys/kernel/osrelease", host->kernel,
			 sizeof(host->kernel));
	return host_rescan(host, error);
}

int host_open(struct host *host, const char *root, struct error *error)
{
	return open_root(host, root, false, error);
}

int host_open_copy(struct host *host, const char *root, struct error *error)
{
	return open_root(host, root, true, error);
}

void host_close(struct host *host)
{
	free_disks(host->disks, host->disk_count);
	strings_free(&host->skipped);
	guard_close(&host->guard);
	cgroup_namer_free(host->cgroup_namer);
	if (host->root >= 0)
		close(host->root);
	*host = (struct host){ .root = -1 };
}

static int explain_disk_failure(const char *name, int result, struct error *error)
{
	if (result == -EOPNOTSUPP)
		return error_set(error, result, "kernel-feature-missing",
				 "/sys/block/%s has no diskseq: Linux 5.15 or later is needed",
				 name);
	return error_set(error, result, "cannot-read", "cannot read /sys/block/%s: %s", name,
			 strerror(-result));
}

int host_rescan(struct host *host, struct error *error)
{
	struct strings names;
	struct disk **disks;
	size_t count = 0;
	int result = sysfs_list(host->root, "sys/block", &names);

	if (result)
		return error_set(error, result, "cannot-read",
				 "cannot list /sys/block: %s; is sysfs mounted?",
				 strerror(-result));
	guard_reap_helpers(&host->guard);
	disks = g_new0(struct disk *, names.count + 1);
	for (size_t i = 0; i < names.count && !result; i++) {
		const char *name = names.items[i];
		int failure = disk_read(host->root, &host->guard, name, host_find(host, name),
					&disks[count]);

		if (!failure)
			count++;
		else if (host->is_copy)
			strings_add_unique(&host->skipped, name);
		else if (!sysfs_is_absent(failure))
			result = explain_disk_failure(name, failure, error);
	}
	strings_free(&names);
	if (result) {
		free_disks(disks, count);
		return result;
	}
	free_disks(host->disks, host->disk_count);
	host->disks = disks;
	host->disk_count = count;
	return 0;
}

struct disk *host_find(const struct host *host, const char *name)
{
	for (size_t i = 0; i < host->disk_count; i++)
		if (strcmp(host->disks[i]->name, name) == 0)
			return host->disks[i];
	return NULL;
}

struct disk *host_find_diskseq(const struct host *host, uint64_t diskseq)
{
	for (size_t i = 0; i < host->disk_count; i++)
		if (host->disks[i]->state.diskseq == diskseq)
			return host->disks[i];
	return NULL;
}

uint64_t host_event_count(const struct host *host)
{
	uint64_t count;

	sysfs_read_u64(host->root, "sys/kernel/uevent_seqnum", &count);
	return count;
}

bool host_has_other_disks(const struct host *host)
{
	struct strings names;
	bool differs;

	if (sysfs_list(host->root, "sys/block", &names))
		return true;
	differs = names.count != host->disk_count;
	strings_free(&names);
	for (size_t i = 0; i < host->disk_count && !differs; i++) {
		char path[DISK_NAME_SIZE + 32];
		uint64_t diskseq;

		snprintf(path, sizeof(path), "sys/block/%s/diskseq", host->disks[i]->name);
		differs = sysfs_read_u64(host->root, path, &diskseq) ||
			  diskseq != host->disks[i]->state.diskseq;
	}
	return differs;
}

uint64_t host_meminfo_bytes(const struct host *host, const char *key)
{
	char meminfo[SYSFS_VALUE_SIZE], digits[21];
	const char *line;
	uint64_t kib;

	sysfs_read(host->root, "proc/meminfo", meminfo, sizeof(meminfo));
	line = strstr(meminfo, key);
	if (!line || sscanf(line + strlen(key), ": %20[0-9]", digits) != 1 ||
	    parse_u64(digits, &kib))
		return 0;
	return kib * 1024;
}

uint64_t host_available_memory(const struct host *host)
{
	return host_meminfo_bytes(host, "MemAvailable");
}

bool host_has_module(const struct host *host, const char *module)
{
	char path[96], state[16];

	snprintf(path, sizeof(path), "sys/module/%s/initstate", module);
	if (!sysfs_read(host->root, path, state, sizeof(state)))
		return strcmp(state, "live") == 0;
	/* A built-in module shows only by its parameters or, like nvmet, in configfs. */
	snprintf(path, sizeof(path), "sys/module/%s/parameters", module);
	if (sysfs_exists(host->root, path))
		return true;
	snprintf(path, sizeof(path), "sys/kernel/config/%s", module);
	return sysfs_exists(host->root, path);
}

/* Adds up the fields of a file's first line that have their bit set in `wanted`. */
static uint64_t sum_fields(const struct host *host, const char *path, uint32_t wanted)
{
	char line[512], *rest = NULL;
	uint64_t total = 0, value;

	sysfs_read(host->root, path, line, sizeof(line));
	for (char *word = strtok_r(line, " \n", &rest); word && wanted;
	     word = strtok_r(NULL, " \n", &rest), wanted >>= 1)
		if ((wanted & 1) && !parse_u64(word, &value))
			total += value;
	return total;
}

uint64_t host_completed_ios(const struct host *host, const struct disk *disk)
{
	char path[64];

	snprintf(path, sizeof(path), "sys/block/%s/stat", disk->name);
	/* Reads, writes and discards; a bio-based disk counts its flushes among the writes. */
	return sum_fields(host, path, 1U << 0 | 1U << 4 | 1U << 11);
}

uint64_t host_unused_cpu_ns(const struct host *host)
{
	/* idle, iowait and steal */
	return sum_fields(host, "proc/stat", 1U << 4 | 1U << 5 | 1U << 8) *
	       (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
}

int host_open_queue(const struct host *host, const struct disk *disk, uint32_t queue)
{
	char path[96];
	int fd;

	snprintf(path, sizeof(path), "sys/block/%s/mq/%u", disk->name, queue);
	fd = openat(host->root, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}
