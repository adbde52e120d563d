/* SPDX-License-Identifier: MIT */
/* Histograms and losses over a span of time, by stage, disk, hardware queue and op. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/histogram.h"
#include "host/disk.h"

/* What a key holds where rows were merged. Arrays always have ANY_QUEUE. */
#define ANY_DEVICE "all"
#define ANY_QUEUE (-1)
#define ANY_OP (-1)

enum group {
	BY_DEVICE = 1 << 0,
	BY_QUEUE = 1 << 1,
	BY_OP = 1 << 2,
	BY_EVERYTHING = BY_DEVICE | BY_QUEUE | BY_OP,
};

struct row_key {
	enum stage stage;
	int queue;
	int op;
	uint64_t diskseq; /* tells apart drives that have had the same name; 0 with ANY_DEVICE */
	char device[DISK_NAME_SIZE];
	char path[DISK_NAME_SIZE]; /* empty unless it is NVMe multipath */
};

struct row {
	struct row_key key;
	struct histogram histogram;
};

/* All zeros is an empty snapshot. Functions that fill one leave it fit for snapshot_free(). */
struct snapshot {
	uint64_t unix_ns; /* the end of the span */
	uint64_t span_ns;
	uint64_t lost[LOST_COUNT];
	struct row **rows; /* sorted by stage, device, path, diskseq, queue and op */
	size_t row_count;
};

/* Adds to the row with this key, after blanking the parts of the key that are not in `by`. */
int snapshot_add(struct snapshot *snapshot, const struct row_key *key, uint32_t by,
		 const volatile struct histogram *histogram);

/* Appends the span `from` to the span `into`. With an empty `into`, this regroups `from`. */
int snapshot_merge(struct snapshot *into, const struct snapshot *from, uint32_t by);

/* What happened between two cumulative snapshots. Rows in which nothing did are left out. */
int snapshot_subtract(struct snapshot *difference, const struct snapshot *later,
		      const struct snapshot *earlier);

void snapshot_free(struct snapshot *snapshot);
