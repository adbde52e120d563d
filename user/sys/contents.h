/* SPDX-License-Identifier: MIT */
/* What a drive holds. This reads from it, and so waits if it is hung. */
#pragma once

#include "sys/drive.h"

#define END_BYTES (1 << 20) /* at either end, where superblocks and partition tables lie */
#define SAMPLE_COUNT 64
#define SAMPLE_BYTES (64 << 10)
#define START_BYTES (128 << 10) /* at each usual start: btrfs has its superblock at 64 KiB */

/* In sectors of 512 bytes: where partitions usually begin, and md's data. It ends with 0. */
extern const uint64_t usual_starts[];

struct contents {
	char summary[1024]; /* "xfs 5f2a...", or a partition table and what is in it; empty if it is
			       blank */
	char old_member[DISK_NAME_SIZE]; /* a partition that has an md superblock */
	char digest[13]; /* how the SHA-1 of 16 zeros and the samples begins; empty if it is blank
			  */
};

/*
 * Blank is no signature, no partition, and nothing but zeros or nothing but ones at both ends, at
 * the usual starts and in evenly spaced samples. script_checks.sh reads the same, in that order.
 */
int contents_read(const struct drive *drive, struct contents *contents, struct error *error);

/* Reads all of its first `bytes`: -ENOTEMPTY unless they are blank. It takes as long as that needs.
 */
int contents_check_blank(const struct drive *drive, uint64_t bytes, struct error *error);
