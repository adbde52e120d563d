/* SPDX-License-Identifier: MIT */
/* A recording's intervals, merged into few enough columns to draw, however long it is. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "model/snapshot.h"

#define TIMELINE_COLUMNS 180

struct column {
	/* These count recorded time only, so clock steps and missing lines do not affect them. */
	uint64_t offset_ns, span_ns;
	uint64_t begin_unix_ns;
	size_t interval_count;
	struct snapshot node; /* `target`, `array` and `device` by op, over all disks */
	/* `array` and `device` by disk, and the oldest request seen in flight. */
	struct snapshot disks;
};

/* Start it zeroed. */
struct timeline {
	struct column columns[TIMELINE_COLUMNS];
	size_t count;
	size_t intervals_per_column;
	uint64_t span_ns, end_unix_ns;
	size_t jumps; /* intervals that did not begin when the one before ended */
};

void timeline_add(struct timeline *timeline, const struct snapshot *interval);
void timeline_free(struct timeline *timeline);

/* These return NULL without samples. `op` may be ANY_OP, for a recording whose ops were merged. */
const struct histogram *column_of_node(const struct column *column, enum stage stage, int op);
const struct histogram *column_of_disk(const struct column *column, uint64_t diskseq);
uint64_t column_stuck_ns(const struct column *column, uint64_t diskseq);
