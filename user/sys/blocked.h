/* SPDX-License-Identifier: MIT */
/* User-space threads in uninterruptible sleep. Reading them takes none of their locks. */
#pragma once

#include <glib.h>

#include "model/window.h"

/* A search of all threads, a part at a time. All zeros until it has begun. */
struct blocked_scan {
	GArray *found;
	bool is_done;
	struct strings pids, tids;
	size_t next_pid, next_tid;
	uint64_t pid; /* whose `tids` those are */
};

void blocked_scan_advance(int root, struct blocked_scan *scan, size_t most_threads);
/* Each leaves the scan all zeros. */
void blocked_scan_finish(struct blocked_scan *scan, struct blocked_threads *threads);
void blocked_scan_free(struct blocked_scan *scan);

/* Neither can fail. Free `items`. */
void blocked_threads_read(int root, struct blocked_threads *threads);
/* Finds the threads of `earlier` that have not woken since. */
void blocked_threads_still(int root, const struct blocked_threads *earlier,
			   struct blocked_threads *threads);
