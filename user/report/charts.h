/* SPDX-License-Identifier: MIT */
/* The figures of a recording's page. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "model/queue_loads.h"
#include "report/recording_summary.h"

/* Of all disks together, over time. A stage's figures share their latency axis. */
bool chart_has_samples(const struct timeline *timeline, enum stage stage, int op);
void chart_heat_map(FILE *stream, const struct timeline *timeline, enum stage stage, int op);
void chart_percentiles(FILE *stream, const struct timeline *timeline, enum stage stage, int op);
void chart_iops(FILE *stream, const struct timeline *timeline, enum stage stage);

/* A row for each disk. */
void chart_disks_over_time(FILE *stream, const struct recording_summary *summary);

enum queue_measure {
	QUEUE_P99,
	QUEUE_IOPS,
};

void chart_queues(FILE *stream, const struct recording_summary *summary,
		  const struct queue_loads *loads, enum queue_measure measure);

/* Whether a warning or worse is about it. */
bool is_blamed(const struct recording_summary *summary, const struct place *place);
