/* SPDX-License-Identifier: MIT */
/*
 * Detail rows hold the counts for sizes, cgroups, initiators and collectors. A row is named after
 * its first sample, or at the next reclaim if that sample is lost. When its disk or its owner has
 * gone, its counts move to user space under the same key, so snapshots do not change, and the
 * kernel's row is reused. Later the key is forgotten, and its counts remain only in sums.
 */
#pragma once

#include <stdint.h>

#include "model/snapshot.h"
#include "sys/host.h"
#include "trace/detail_names.h"
#include "trace/owners.h"
#include "trace/traced_disks.h"

struct named_detail;

/* All zeros at first. Times are CLOCK_MONOTONIC. */
struct details {
	struct named_detail *rows;
	uint32_t count;
	struct owners owners;
	struct mount_cache mounts;
	struct snapshot kept; /* the counts of rows that were reclaimed */
	/* The counts of forgotten keys, which still belong in their disk's or namespace's sum. */
	struct snapshot forgotten;
	uint64_t unread_ios; /* I/Os whose key had to be forgotten before they were read */
	uint64_t reclaimed_ns, read_ns;
	bool has_new_rows;	   /* since reclaimed_ns */
	bool has_freed_target_row; /* at any time, and whether it was reported or not */
	bool should_wait;   /* a row has been closed since the last wait for running programs */
	bool should_forget; /* there has been a reclaim since details_forget() */
};

void details_name_new(struct details *details, const struct host *host,
		      const struct traced_disks *traced);
/* Reads the rows that have been named. */
void details_read(struct details *details, const struct traced_disks *traced, uint32_t by,
		  struct snapshot *into);
/* Reclaims unused rows, every few seconds or when rows are running out. No count changes. */
int details_reclaim(struct details *details, const struct host *host,
		    const struct traced_disks *traced);
/*
 * Forgets the keys of disks that the tracer has forgotten, and of owners that have been gone for
 * this long. Their counts go to `forgotten`, or to `traced->departed` if no series is left.
 */
void details_forget(struct details *details, const struct host *host, struct traced_disks *traced,
		    uint64_t least_age_ns);
/* Keeps the rows' buckets from overflowing. The readings stay the same. */
void details_drain(struct details *details, const struct traced_disks *traced);
void details_free(struct details *details);
