/* SPDX-License-Identifier: MIT */
/*
 * What each hardware queue has in flight, and for how long. The start slots say that for nothing,
 * but they lack what was issued before the trace and keep what ended unseen. So anything old, and
 * every queue once, is checked against the kernel's own table.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/snapshot.h"
#include "sys/host.h"
#include "trace/inspector.h"
#include "trace/store.h"

/* What is kept between looks at a disk. All zeros at first. */
struct sweep {
	/* The search for requests older than its slots. */
	uint64_t first_ns;
	bool is_finished;

	uint64_t stuck_issue_ns; /* of the request that was last found stuck */
};

struct inflight_source {
	struct inspector *inspector;
	const struct host *host;
	const struct disk *disk;
	const struct pages *pages;
};

/* It waits up to 0.3 s when it first sees an old request, to tell whether the queue moves. */
void inflight_read(const struct inflight_source *source, struct sweep *sweep,
		   struct snapshot *into);
