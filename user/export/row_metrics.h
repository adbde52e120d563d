/* SPDX-License-Identifier: MIT */
/* A snapshot's rows as metrics. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "export/metrics.h"
#include "model/snapshot.h"

struct row_source {
	const struct snapshot *rows;
	uint32_t features;
	const struct disk *disk; /* that all the rows belong to, or NULL */
	bool counts_queues;	 /* the rows of `disk` have their queues */
};

/* `device`, and `path` for a multipath path. */
struct labels disk_labels(const struct disk *disk);

void row_metrics_add(struct metrics *metrics, const struct row_source *source);
/* The rows of `totals` must be grouped only by stage, class and op. */
void row_metrics_add_totals(struct metrics *metrics, const struct snapshot *totals,
			    uint32_t features);
/* The same for the devices of one class. */
void row_metrics_add_class(struct metrics *metrics, const struct snapshot *totals,
			   uint32_t features, const char *device_class);
