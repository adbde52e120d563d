/* SPDX-License-Identifier: MIT */
/* Histograms and losses over a span of time, by stage, disk, hardware queue and op. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bpf/cpu.h"
#include "bpf/detail.h"
#include "model/disk.h"
#include "model/histogram.h"
#include "model/stages.h"
#include "model/tcp.h"
#include "util/clock.h"
#include "util/units.h"

/* What a key holds where rows were merged. Arrays always have ANY_QUEUE. */
#define ANY_DEVICE "all"
#define ANY_OP (-1)

/* A size class of 0 or an empty name, where rows are split by it, marks the row of all others. */
struct row_key {
	enum stage stage;
	int queue;
	int op;
	uint64_t diskseq; /* tells apart drives that have had the same name; 0 with ANY_DEVICE */
	char device[DISK_NAME_SIZE];
	char path[DISK_NAME_SIZE]; /* empty unless it is NVMe multipath */
	uint32_t code;		   /* the target's namespace, or an NVMe status */
	uint8_t size_class;
	bool is_background;
	char subsystem[256];
	char owner[512];  /* a cgroup's path, an initiator's NQN, or an array's member */
	char volume[128]; /* the disk's name in /dev/mapper, in the `file` and `volume` stages */
	char process[4 * PROCESS_NAME_BYTES];
	char file[256];
	/* Rises when a name that was forgotten returns, and so counts from 0. Not compared. */
	uint32_t serial;
};

struct row {
	struct row_key key;
	struct histogram histogram;
};

/* For the I/O that waits for a path to its namespace. It is listed under the first path. */
#define NO_PATH_QUEUE UINT16_MAX

/* The unfinished requests of a hardware queue that has any. */
struct inflight {
	uint64_t diskseq;
	uint32_t queue;
	uint32_t count;
	uint64_t oldest_ns; /* an age */
	bool is_moving;	    /* old requests wait their turn: the disk was seen to complete one */
};

#define STUCK_NS (500 * NS_PER_MS)

/* The age of the oldest request if it is stuck, or else 0. */
static inline uint64_t inflight_stuck_ns(const struct inflight *inflight)
{
	return inflight->oldest_ns >= STUCK_NS && !inflight->is_moving ? inflight->oldest_ns : 0;
}

/* "on queue 3", or "with no path". */
struct figure inflight_place(const struct inflight *inflight);

/* All zeros is an empty snapshot. */
struct snapshot {
	uint64_t unix_ns; /* the end of the span */
	uint64_t span_ns;
	uint64_t lost[LOST_COUNT];
	struct cpu_cost cpu;
	struct tcp_state tcp;
	struct row **rows; /* sorted by stage and disk first, and by op last */
	size_t row_count, row_capacity;

	/* At the end of the span; a disk's queues are together. */
	bool knows_inflight;
	struct inflight *inflight;
	size_t inflight_count, inflight_capacity;
};

void row_key_set_disk(struct row_key *key, const struct disk *disk);

/* The groups of BY_ANY_NAME that are in `by`, in the order in which they are shown. */
#define FOR_EACH_NAMED_GROUP(group, by)                                      \
	for (uint32_t(group) = BY_CGROUP; (group) <= BY_FILE; (group) <<= 1) \
		if ((by) & (group))

/* The row's cgroup, initiator, process or file. It is empty in the row of all others. */
const char *row_key_name(const struct row_key *key, uint32_t group);
/* The same, but "other" for that row. */
const char *row_key_label(const struct row_key *key, uint32_t group);
/* Takes what row_key_label() gives. */
void row_key_set_label(struct row_key *key, uint32_t group, const char *label);
/* For the sum of those that have gone, which has no series of its own in that group. */
void row_key_forget_name(struct row_key *key, uint32_t group);
bool row_key_has_forgotten(const struct row_key *key, uint32_t group);
/* The largest size in a class, which must not be 0. */
uint64_t size_class_bytes(uint8_t size_class);

void snapshot_add_inflight(struct snapshot *snapshot, struct inflight inflight);
/* Sums the queues of the disk at *next, with the oldest one's number, and moves *next past them. */
struct inflight snapshot_disk_inflight(const struct snapshot *snapshot, size_t *next);

void cpu_cost_add(struct cpu_cost *into, const struct cpu_cost *from);
/* The completions that it covers. */
uint64_t cpu_cost_ios(const struct cpu_cost *cost);

/*
 * Adds to the row with this key, after blanking the parts of the key that are not in `by`. The
 * collectors' counts keep their whole key.
 */
void snapshot_add(struct snapshot *snapshot, const struct row_key *key, uint32_t by,
		  const struct histogram *histogram);

/* Appends the span `from` to the span `into`. With an empty `into`, this regroups `from`. */
void snapshot_merge(struct snapshot *into, const struct snapshot *from, uint32_t by);

/* What happened between two cumulative snapshots. Rows that did not change are left out. */
void snapshot_subtract(struct snapshot *difference, const struct snapshot *later,
		       const struct snapshot *earlier);

/* A long sum would grow with every file. This adds the least busy ones to the row of all others. */
void snapshot_limit_files(struct snapshot *snapshot);
/* The same for cgroups and initiators: it keeps that many rows, once there are twice as many. */
void snapshot_limit_owners(struct snapshot *snapshot, unsigned int kept);

/* Frees the rows for which `take` returns true. */
void snapshot_remove_rows(struct snapshot *snapshot,
			  bool (*take)(void *context, const struct row *row), void *context);

void snapshot_free(struct snapshot *snapshot);
