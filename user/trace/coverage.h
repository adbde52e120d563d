/* SPDX-License-Identifier: MIT */
/*
 * Finds the stages and collectors that are attached but match no I/O, which happens when a kernel
 * changes something that a hook relies on. Each is compared with an independent count of the I/O
 * that it should match, such as the disk's stat file.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "trace/details.h"
#include "trace/probes.h"
#include "trace/traced_disks.h"
#include "util/text.h"

struct coverage_sources {
	const struct host *host;
	const struct traced_disks *traced;
	const struct probes *probes;
	struct details *details;
};

enum match_state {
	MATCH_NOT_BEGUN,
	MATCH_AWAITED,
	MATCH_MISSING,
	MATCH_SEEN,
};

struct match {
	enum match_state state;
	int64_t baseline;	     /* the independent count when the wait began */
	int64_t not_issued, untimed; /* the node's and the disk's counts at that time */
};

/* All zeros at first. */
struct coverage {
	struct disk_coverage *disks;
	size_t disk_count;
	struct match target;
	struct target_sockets_bpf *target_sockets; /* loaded only while it is needed */
	bool has_tried_target_sockets;
	uint64_t began_ns, checked_ns;
};

/*
 * `snapshot` holds the trace's complete cumulative counts, and may be empty in the first call. If
 * it is NULL, the counts are read here, at most twice a minute in a long trace. Returns how many
 * warnings began or ended, or a negative errno.
 */
int coverage_check(struct coverage *coverage, const struct coverage_sources *sources,
		   const struct snapshot *snapshot);
/* The features that, on at least one disk, have matched none of the I/O. */
uint32_t coverage_unmatched(const struct coverage *coverage);
/* Adds a warning for each of those features. `coverage` may be NULL. */
void coverage_describe(const struct coverage *coverage, struct strings *coverage_warnings);
void coverage_free(struct coverage *coverage);
