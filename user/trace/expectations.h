/* SPDX-License-Identifier: MIT */
/* What each stage and collector should match on a disk, and the count to check it against. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/snapshot.h"
#include "sys/disk.h"

/* All counts are totals. */
struct disk_activity {
	const struct disk *disk;

	/* Counted by the kernel. */
	bool has_stat; /* false while the disk is being removed */
	int64_t completed, in_flight, read_bytes;
	bool is_syncing, is_degraded;

	/* Counted by the trace. The last two fields are about an array's members. */
	bool has_rows[SERIES_COUNT];
	int64_t ios, reads, writes, errors; /* in `device` or `array`; reads, writes: successful */
	int64_t drive_read_bytes;
	bool has_background;

	/* For the whole trace, not this disk. */
	int64_t not_issued;
	bool has_cpu_commands;
};

struct expectation {
	uint32_t feature;
	enum stage series; /* a row of this series is a match, unless `has_matched` is set */
	const char *what;  /* "the writes" */
	int64_t least;	   /* once `due` has risen by this much, there must be a match */
	bool (*applies)(const struct disk_activity *activity);
	int64_t (*due)(const struct disk_activity *activity);
	bool (*has_matched)(const struct disk_activity *activity);
};

#define EXPECTATION_COUNT 11

extern const struct expectation expectations[EXPECTATION_COUNT];

/* Adds one of the disk's rows. */
void activity_add_row(struct disk_activity *activity, const struct row *row);
void activity_add_member_row(struct disk_activity *array, const struct row *row);
