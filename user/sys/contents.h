/* SPDX-License-Identifier: MIT */
/* What a drive holds. This reads from the drive, and so blocks if it is hung. */
#pragma once

#include "sys/drive.h"

#define END_BYTES (1 << 20) /* at either end, where superblocks and partition tables lie */
#define SAMPLE_COUNT 64
#define SAMPLE_BYTES (64 << 10)
#define START_BYTES (128 << 10) /* at each usual start: btrfs has its superblock at 64 KiB */

/* Where partitions and md's data usually begin, in sectors of 512 bytes. The list ends with 0. */
extern const uint64_t usual_starts[];

struct contents {
	/* "xfs 5f2a...", or a partition table and what is in it. Empty for a blank drive. */
	char summary[1024];
	char old_member[DISK_NAME_SIZE]; /* a partition that has an md superblock */
	/* The start of the SHA-1 of 16 zero bytes and the samples. Empty for a blank drive. */
	char digest[13];
};

/*
 * A drive is blank if it has no signature and no partition, and each sample is all zeros or all
 * ones. Samples are read at both ends, at the usual starts and at even intervals. script_checks.sh
 * reads the same samples in the same order.
 */
int contents_read(const struct drive *drive, struct contents *contents, struct error *error);

/*
 * Whether the samples are those that gave `digest`, except for bytes at the ends that were erased
 * since. `ends` holds the first and then the last END_BYTES as they were. The first `own_bytes`, at
 * most END_BYTES, may hold anything. -ENOTEMPTY if something else has been written.
 */
int contents_check_only_erased(const struct drive *drive, const char *digest, const uint8_t *ends,
			       uint64_t own_bytes, struct error *error);

/* Reads from byte `from` up to `bytes`, with no time limit. -ENOTEMPTY unless they are blank. */
int contents_check_blank(const struct drive *drive, uint64_t from, uint64_t bytes,
			 struct error *error);
