/* SPDX-License-Identifier: MIT */
/*
 * Finds the stages and collectors that are attached but match nothing, as when a kernel has changed
 * what a hook relies on. Each is compared with another account of the I/O that it should match.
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
	int64_t baseline; /* the other account's figure when the wait began */
};

/* All zeros at first. */
struct coverage {
	struct disk_coverage *disks;
	size_t disk_count;
	struct match target;
	struct target_sockets_bpf *target_sockets; /* while they are of use */
	bool has_tried_target_sockets;
	uint64_t began_ns, checked_ns;
};

/*
 * `snapshot` has the trace's whole counts; the first may be empty. With NULL it reads them itself,
 * at most twice a minute in a long trace. Returns how many verdicts changed, or a negative errno.
 */
int coverage_check(struct coverage *coverage, const struct coverage_sources *sources,
		   const struct snapshot *snapshot);
/* The features that have matched nothing of some disk's I/O. */
uint32_t coverage_unmatched(const struct coverage *coverage);
/* Adds a gap for each. `coverage` may be NULL. */
void coverage_describe(const struct coverage *coverage, struct strings *coverage_warnings);
void coverage_free(struct coverage *coverage);
