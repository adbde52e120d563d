/* SPDX-License-Identifier: MIT */
/*
 * Reads the attributes that can block. A write to a disk's queue/ settings holds their lock until
 * all of its I/O has finished, so on a hung drive a reader sleeps and cannot be killed. A helper
 * process, which has none of our descriptors, takes that risk.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "sys/sysfs.h"

#define GUARD_MAX_PATHS 4

struct stall {
	uint64_t diskseq;
	pid_t helper; /* the blocked helper; it exits when the lock is released */
};

/* All zeros at first. */
struct guard {
	pid_t helper;
	int socket;
	struct stall *stalls;
	size_t stall_count;
};

/* One disk's directory in sysfs. */
struct guarded {
	struct guard *guard;
	int directory;
	uint64_t diskseq;
	bool is_locked; /* a read timed out, so all further reads fail at once */
};

struct guarded_value {
	int result;
	char label[SYSFS_VALUE_SIZE];
};

/* As sysfs_read_label() and sysfs_read_u64(), or -EWOULDBLOCK. */
int guard_read(struct guarded *disk, const char *path, char *label, size_t size);
int guard_read_u64(struct guarded *disk, const char *path, uint64_t *value);
/* guard_read() of each path, with one switch to the helper. If one read blocks, all of them fail.
 */
void guard_read_all(struct guarded *disk, const char *const *paths, size_t count,
		    struct guarded_value *values);

bool guard_is_stalled(const struct guard *guard, uint64_t diskseq);
/* Reaps the helpers that are no longer blocked, so that their disks are read again. */
void guard_reap_helpers(struct guard *guard);
void guard_close(struct guard *guard);
