/* SPDX-License-Identifier: MIT */
/* The I/O metrics. Disks are read one at a time, so a scrape never holds a copy of all queues. */
#pragma once

#include <stdbool.h>

#include "export/class_metrics.h"
#include "export/metrics.h"
#include "model/window.h"
#include "trace/traced_disks.h"

struct disk_sources {
	const struct traced_disks *traced;
	const struct snapshot *shared; /* from tracer_read_shared(), with what is in flight */
	uint32_t attached; /* only these features get series before their first sample */
	bool is_compact;
	const struct node *node;	/* for the controllers' states; may be NULL */
	struct class_counters *classes; /* they get each disk's I/O; may be NULL */
};

/* Also false for a vanished disk whose name a newer disk has taken: their series would clash. */
bool disk_is_exported(const struct traced_disks *traced, const struct traced_disk *entry);

void disk_metrics_add(struct metrics *metrics, const struct disk_sources *sources);
/* The part of disk_metrics_add() for one drive's requests in flight. */
void disk_metrics_add_inflight(struct metrics *metrics, const struct disk_sources *sources,
			       const struct disk *disk);
