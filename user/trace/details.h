/* SPDX-License-Identifier: MIT */
/*
 * The life of a detail row. It is named after its first sample. When its disk or its owner has
 * gone, its counts move to user space under the same key, which no snapshot can tell, and the row
 * is used again. Later the key is forgotten, and its counts remain only in sums.
 */
#pragma once

#include <stdint.h>

#include "model/snapshot.h"
#include "sys/host.h"
#include "trace/owners.h"
#include "trace/traced_disks.h"

struct named_detail;

/* All zeros at first. Times are CLOCK_MONOTONIC. */
struct details {
	struct named_detail *rows;
	uint32_t count;
	struct owners owners;
	struct snapshot kept; /* of rows that were taken back */
	/* Of forgotten keys, for the series that go on: their disk's, or their namespace's. */
	struct snapshot forgotten;
	uint64_t unread_ios; /* whose key had to be forgotten before any reading had them */
	uint64_t reclaimed_ns, read_ns;
	bool has_new_rows;  /* since reclaimed_ns */
	bool should_forget; /* there has been a reclaim since details_forget() */
};

void details_name_new(struct details *details, const struct host *host,
		      const struct traced_disks *traced);
/* Reads the rows that have been named. */
void details_read(struct details *details, const struct traced_disks *traced, uint32_t by,
		  struct snapshot *into);
/* Takes rows back, every few seconds or when they are running out. Changes no reading. */
int details_reclaim(struct details *details, const struct host *host,
		    const struct traced_disks *traced);
/*
 * Forgets the keys of disks that the tracer has forgotten, and of owners that have been gone for
 * this long. Their counts go to `forgotten`, or to `traced->departed` if no series is left.
 */
void details_forget(struct details *details, const struct host *host, struct traced_disks *traced,
		    uint64_t least_age_ns);
void details_free(struct details *details);
