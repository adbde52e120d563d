/* SPDX-License-Identifier: MIT */
/*
 * What each hardware queue has in flight, and for how long. The start slots give that at no extra
 * cost, but they lack requests from before the trace, and keep those whose completion was missed.
 * So each queue is checked against the kernel's own table once, and again whenever it has an old
 * slot.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/snapshot.h"
#include "sys/host.h"
#include "trace/inspector.h"
#include "trace/store.h"

/* What is kept between readings of a disk. All zeros at first. */
struct inflight_scan {
	/* The search for requests that were issued before the disk had slots. */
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

/* On first seeing an old request, this waits up to 0.3 s to tell whether the queue is moving. */
void inflight_read(const struct inflight_source *source, struct inflight_scan *scan,
		   struct snapshot *into);
