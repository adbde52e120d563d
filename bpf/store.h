/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * The store: the maps that every tracing program writes and user space reads in place.
 *
 *   directory   diskseq -> struct disk_entry
 *   disk_maps   entry.map -> that disk's array of 2 KiB pages
 *
 * A blk-mq disk has one run of pages per hardware queue: OP_COUNT histograms for each stage that is
 * on, its start slots (one per tag), then its reap slots if `complete` is on. An md array has
 * OP_COUNT histograms per CPU.
 */
#pragma once

#include <linux/types.h>

#include "bucket.h"

enum stage {
	STAGE_ARRAY,
	STAGE_QUEUE,
	STAGE_SUBMIT,
	STAGE_DEVICE,
	STAGE_COMPLETE,
	STAGE_COUNT,
};

#define STAGE_BIT(stage) (1U << (stage))

/* The first four equal the kernel's REQ_OP_ values. */
enum op {
	OP_READ,
	OP_WRITE,
	OP_FLUSH,
	OP_DISCARD,
	OP_OTHER,
	OP_COUNT,
};

enum lost {
	LOST_NO_START,
	LOST_NO_SLOT,
	LOST_UNREGISTERED,
	LOST_RECURSION,
	LOST_NEGATIVE_SPAN,
	LOST_NOT_ISSUED,
	LOST_NO_COMPLETION,
	LOST_NO_QUEUE_STAMP,
	LOST_NO_SUBMIT,
	LOST_NO_REAP,
	LOST_COUNT,
};

/* Never cleared. The count is the sum of the buckets, so the two cannot disagree. */
struct histogram {
	__u64 sum_ns;
	__u64 bytes;
	__u64 errors;	 /* completed with an error; also in the buckets */
	__u64 requeues;	 /* handed back to be tried again; not in the buckets */
	__u64 failovers; /* moved to another path; not in the buckets */
	__u64 buckets[BUCKET_COUNT];
};

#define SLOTS_PER_PAGE 256

union store_page {
	struct histogram histogram;
	__u64 slots[SLOTS_PER_PAGE]; /* CLOCK_MONOTONIC nanoseconds, or 0 */
};

/* The same for every blk-mq disk, and fixed when the programs load. */
struct store_layout {
	__u32 stages; /* STAGE_BITs */
	__u32 first_page[STAGE_COUNT];
	__u32 histogram_pages;
	__u32 slot_arrays;
};

static inline __u32 queue_pages(__u32 histogram_pages, __u32 slot_arrays, __u32 slot_pages)
{
	return histogram_pages + slot_arrays * slot_pages;
}

enum disk_flag {
	DISK_TRACED = 1 << 0,
	DISK_IGNORED = 1 << 1, /* known, and not selected */
	DISK_NVME = 1 << 2,    /* its requests belong in the `submit` stage */
};

/* One word, so that a program never sees one map with another's geometry. 0 is an empty entry. */
union disk_entry {
	__u64 word;
	struct {
		__u32 diskseq; /* the low half */
		__u16 map;
		__u8 slot_pages;
		__u8 flags;
	};
};

#define MAX_DISKS 1024
#define DIRECTORY_SETS 1024
#define DIRECTORY_WAYS 4

struct directory_set {
	__u64 entries[DIRECTORY_WAYS];
};

/* Set-associative tables keep their keys in one cache line; 0 marks a free way. */
#define SET_WAYS 8

/* I/O on disks that are not in the directory, kept by disk until user space has looked at them. */
#define STRAY_SETS 16

struct stray_set {
	__u64 diskseq[SET_WAYS];
	__u64 count[SET_WAYS];
};
