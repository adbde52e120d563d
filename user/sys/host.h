/* SPDX-License-Identifier: MIT */
/* What is on this machine, read from sysfs and procfs below any root. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sys/cgroup_namer.h"
#include "sys/disk.h"
#include "util/error.h"

enum presence {
	PRESENCE_UNKNOWN,
	PRESENCE_THERE,
	PRESENCE_GONE,
};

struct host {
	int root;
	struct guard guard;
	struct cgroup_namer *cgroup_namer;
	char hostname[128];
	char kernel[128];
	struct disk **disks; /* in the order of their names */
	size_t disk_count;
	bool is_copy; /* it may lack files, so a disk that cannot be read is not an error */
	struct strings skipped; /* the names of those disks */
};

/* Call host_close() whatever the result. */
int host_open(struct host *host, const char *root, struct error *error);
/* The same for a copy of a node, which may lack files. */
int host_open_copy(struct host *host, const char *root, struct error *error);
void host_close(struct host *host);

/* Reads the disks again. If that fails, the host stays as it was. */
int host_rescan(struct host *host, struct error *error);

/* By its name in sysfs, or NULL. */
struct disk *host_find(const struct host *host, const char *name);
struct disk *host_find_diskseq(const struct host *host, uint64_t diskseq);

/* Rises with every uevent. A hint only: hidden disks send none. */
uint64_t host_event_count(const struct host *host);
/* Whether a disk has come, gone or been replaced since the last rescan. It costs far less. */
bool host_has_other_disks(const struct host *host);
/* Both are 0 if unknown. */
uint64_t host_meminfo_bytes(const struct host *host, const char *key);
uint64_t host_available_memory(const struct host *host);
bool host_has_module(const struct host *host, const char *module);
/* By the kernel's own accounting, since the disk appeared. */
uint64_t host_completed_ios(const struct host *host, const struct disk *disk);
/* Summed over all CPUs. The kernel measures idle time exactly, but only samples busy time. */
uint64_t host_unused_cpu_ns(const struct host *host);

/* A descriptor of the hardware queue's directory in sysfs, or a negative errno. */
int host_open_queue(const struct host *host, const struct disk *disk, uint32_t queue);
