/* SPDX-License-Identifier: MIT */
/* The charts of a recording's page. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "model/queue_loads.h"
#include "report/recording_summary.h"

/* These show all disks together, over time. The charts of one stage share their latency axis. */
bool chart_has_samples(const struct timeline *timeline, enum stage stage, int op);
void chart_heat_map(FILE *stream, const struct timeline *timeline, enum stage stage, int op);
void chart_percentiles(FILE *stream, const struct timeline *timeline, enum stage stage, int op);
void chart_iops(FILE *stream, const struct timeline *timeline, enum stage stage);

/* Draws a heat map with a row for each disk. */
void chart_disks_over_time(FILE *stream, const struct recording_summary *summary);

enum queue_measure {
	QUEUE_P99,
	QUEUE_IOPS,
};

void chart_queues(FILE *stream, const struct recording_summary *summary,
		  const struct queue_loads *loads, enum queue_measure measure);

/* Returns whether a warning or a critical finding names this disk. */
bool is_blamed(const struct recording_summary *summary, const struct place *place);
