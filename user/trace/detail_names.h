/* SPDX-License-Identifier: MIT */
/* Converts a detail row's key in the kernel to its key in a snapshot. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/block_stack.h"
#include "model/snapshot.h"
#include "sys/host.h"
#include "trace/traced_disks.h"

/* The disk, if it is on the host or the tracer still remembers it. */
const struct disk *detail_disk(const struct host *host, const struct traced_disks *traced,
			       uint64_t diskseq);

/* For files' paths. All zeros at first; free its `stack`. */
struct mount_cache {
	struct block_stack stack;
	uint64_t due_ns; /* for the next reading */
};

/*
 * Returns whether the row should be reported. The hooks on the target and on controllers also see
 * disks that -d did not select.
 */
bool detail_name_row(const struct host *host, const struct traced_disks *traced,
		     struct mount_cache *mounts, uint32_t row, const struct detail_key *raw,
		     struct row_key *key);
