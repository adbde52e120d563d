/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * Detail rows: histograms whose keys cannot be known in advance, such as a cgroup, a size, an
 * initiator or a status code. A bounded hash gives each key a row of one mappable array. Rows are
 * handed out in order. User space may take one back, and queues its number to be used again.
 */
#pragma once

#include <linux/types.h>

#include "path_names.h"
#include "store.h"

#define ANY_QUEUE (-1)

/* 0 where a size is not kept; otherwise 1 for no bytes, and n for at most 2^(n + 7) bytes. */
#define SIZE_CLASS_EMPTY 1
#define SIZE_CLASS_SHIFT 7

#define DETAIL_SHARDS 8

/* The owner of background I/O that is not split further. */
#define ANY_OWNER (~0ULL)

struct detail_key {
	__u32 diskseq; /* the low half; 0 if there is no disk */
	__u8 stage;
	__u8 op;
	__u8 size_class;
	__u8 is_background;
	__s16 queue;
	__u16 shard;   /* spreads a row that every CPU writes; user space adds the shards up */
	__u32 code;    /* a namespace, an NVMe status, a controller's number, or ROW_HAS_ flags */
	__u64 owner;   /* a cgroup's id, a host NQN's hash, or a member's diskseq */
	__u64 subject; /* the hash of a subsystem's NQN, or of a process's name and a file */
};

/* The names that a row of the `file` stage has. */
#define ROW_HAS_PROCESS 1U
#define ROW_HAS_FILE 2U
/* Of rows that name a file, and again of rows that name only a process. */
#define MAX_FILE_ROWS 1024

static inline __u32 file_rows_index(const struct detail_key *key)
{
	return key->code / ROW_HAS_FILE & 1;
}

static inline __u32 is_limited_file_row(const struct detail_key *key)
{
	return key->stage == STAGE_FILE && key->code;
}

union detail_row {
	struct {
		struct live_histogram histogram;
		struct detail_key key; /* written before the first sample */
	};
	/* Row 0 holds only these. */
	struct {
		__u64 rows_taken; /* in order; may count past the end */
		__u64 rows_in_use;
		__u64 file_rows[2]; /* of those, by file_rows_index() */
	};
} __attribute__((aligned(64))); /* so that no CPU writes the cache line of another row's key */

/* The target has no pages of its own, so rows 1 to OP_COUNT take what it has no row for. */
#define NO_DETAIL 0
#define FIRST_TARGET_OVERFLOW 1
#define FIRST_FREE_DETAIL (FIRST_TARGET_OVERFLOW + OP_COUNT)

/*
 * Rows of the index, by a cheaper hash of their key. An entry is set only while it is NO_DETAIL, so
 * two keys that share it do not write it in turn. User space empties it before it frees a row.
 */
#define DETAIL_CACHE_BITS 15

struct detail_cache {
	__u16 rows[1 << DETAIL_CACHE_BITS];
};

/* Beside each row of a cgroup or of the target. Written before the first sample. */
union detail_name {
	struct path_names cgroup;
	struct {
		char subsystem[NAME_BYTES];
		char host[NAME_BYTES];
	};
};

/* Likewise beside each row of a process or a file. */
struct file_names {
	struct process_name process;
	__u32 device, is_block_device;
	struct path_names path;
} __attribute__((aligned(8))); /* as the values of a mapped array are */

struct nqn {
	__u64 words[32]; /* the text, padded with zeros */
};

/* raid1 and raid10 end their resync, recovery, check and reshape bios in functions of their own. */
#define MAX_BACKGROUND_ENDS SET_WAYS

struct background_ends {
	__u64 addresses[MAX_BACKGROUND_ENDS];
};
