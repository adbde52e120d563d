/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * The store: the maps that every tracing program writes and user space reads in place.
 *
 *   directory   diskseq -> union disk_entry
 *   extents     entry.extent -> that disk's part of one long row of 1 KiB pages
 *   chunks      the row, in arrays that exist only while an extent lies in them
 *
 * The chunks all have one size because only then does the kernel inline a lookup in them, and a
 * call costs more than the rest of a program's own work.
 *
 * A blk-mq disk has, for each hardware queue, OP_COUNT histograms for each stage that is
 * on, its start slots (one per tag), then its reap slots if `complete` is on. An md array has
 * OP_COUNT histograms per CPU. What cannot be laid out in advance is in bpf/detail.h.
 */
#pragma once

#include <linux/types.h>

#include "bucket.h"

enum stage {
	STAGE_TARGET,
	STAGE_FILE,
	STAGE_VOLUME,
	STAGE_ARRAY,
	STAGE_QUEUE,
	STAGE_SUBMIT,
	STAGE_DEVICE,
	STAGE_COMPLETE,
	STAGE_COUNT,

	/* The collectors keep their counts in rows too. */
	SERIES_MD_WAIT = STAGE_COUNT,
	SERIES_MEMBER_READ,
	SERIES_MEMBER_WRITE,
	SERIES_MEMBER_LAST, /* by how long */
	SERIES_STATUS,
	SERIES_RETRY,
	SERIES_TIMEOUT,
	SERIES_RESET,
	SERIES_COUNT,
};

/* A set of features is a __u32 with a bit for each stage, and then for each of these. */
enum feature {
	FEATURE_MIRROR = STAGE_COUNT,
	FEATURE_BACKGROUND,
	FEATURE_ERRORS,
	FEATURE_CPU,
	FEATURE_TCP,
	FEATURE_WHY,
	FEATURE_LEAN,
	FEATURE_SLOW,
	FEATURE_BY_QUEUE,
	FEATURE_BY_SIZE,
	FEATURE_BY_CGROUP,
	FEATURE_BY_INITIATOR,
	FEATURE_BY_PROCESS,
	FEATURE_BY_FILE,
	FEATURE_COUNT,
};

#define BIT(stage_or_feature) (1U << (stage_or_feature))

/* With any of these, a sample may go to a detail row instead of its disk's pages. */
#define SPLITTING_FEATURES (BIT(FEATURE_BACKGROUND) | BIT(FEATURE_BY_SIZE) | BIT(FEATURE_BY_CGROUP))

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
	LOST_NO_STAMP,
	LOST_NO_ROW,
	LOST_NO_MIRROR,
	LOST_NO_CPU_TIME,
	LOST_UNTIMED,
	LOST_COUNT,
};

/*
 * What the programs count in; user/model/histogram.h explains the fields. It is never cleared. The
 * buckets have 32 bits, and user space takes counts out of one that is half full.
 */
struct live_histogram {
	__u64 sum_ns, bytes, errors, requeues, failovers, remote;
	__u32 buckets[BUCKET_COUNT];
};

#define SLOTS_PER_PAGE 128

union store_page {
	struct {
		struct live_histogram histogram;
		/* In a queue's first page: slots that requeued requests could not clear. */
		__s64 abandoned_slots;
	};
	__u64 slots[SLOTS_PER_PAGE]; /* CLOCK_MONOTONIC nanoseconds, or 0 */
};

_Static_assert(sizeof(union store_page) == 1024, "a histogram is larger than its page");

/* The same for every blk-mq disk, and fixed when the programs load. */
struct store_layout {
	__u32 features;
	__u32 first_page[STAGE_COUNT];
	__u32 histogram_pages;
	__u32 slot_arrays;
	__u32 is_locked_down;	/* no program may call bpf_probe_read_kernel() */
	__u32 number_type;	/* for bpf/direct_read.bpf.h, or 0 */
	__u32 reserved_details; /* rows that only the collectors may take */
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

/* One word, so that a program never sees one extent with another's geometry. 0 is an empty entry.
 */
union disk_entry {
	__u64 word;
	struct {
		__u32 diskseq; /* the low half */
		__u16 extent;
		__u8 slot_pages;
		__u8 flags;
	};
};

struct page_extent {
	__u32 first;
	__u32 count;
};

#define MAX_DISKS 1024
#define MAX_SELECTED_DISKS 16384
/* 4 MiB. Smaller ones would slow the start: adding one takes an RCU grace period. */
#define CHUNK_PAGES 4096U
#define CHUNK_BYTES (CHUNK_PAGES * sizeof(union store_page))
#define MAX_CHUNKS 8192U
#define DIRECTORY_SETS 1024
#define DIRECTORY_WAYS 4

struct directory_set {
	__u64 entries[DIRECTORY_WAYS];
};

/* Set-associative tables keep their keys in one cache line; 0 marks a free way. */
#define SET_WAYS 8

/* I/O on disks that are not in the directory, kept by disk until user space has looked at them. */
#define UNKNOWN_DISK_IO_SETS 16

struct unknown_disk_io_set {
	__u64 diskseq[SET_WAYS];
	__u64 count[SET_WAYS];
};
