/* SPDX-License-Identifier: MIT */
/*
 * The I/O of each class of device. A disk can vanish or change its class, so a scrape adds only
 * what is new to the disk's present class, and no count ever goes down.
 */
#pragma once

#include "export/metrics.h"
#include "model/device_class.h"
#include "trace/tracer.h"

/* All zeros at first. */
struct class_counters {
	struct snapshot totals[DEVICE_CLASS_COUNT];
	GArray *disks;	     /* of struct counted_disk */
	uint64_t generation; /* of the topology for which the classes were worked out */
};

/* Call it before a scrape's disks are counted. */
void class_counters_follow(struct class_counters *counters, const struct topology *topology);
/* `rows` are all of the disk's, since it was first traced. */
void class_counters_count(struct class_counters *counters, const struct disk *disk,
			  const struct snapshot *rows);
void class_counters_free(struct class_counters *counters);

void class_metrics_add(struct metrics *metrics, const struct class_counters *counters,
		       const struct traced_disks *traced);
