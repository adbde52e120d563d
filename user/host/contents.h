/* SPDX-License-Identifier: MIT */
/* What a drive holds. This reads from it, and so waits if it is hung. */
#pragma once

#include "host/drive.h"

#define END_BYTES (1 << 20) /* at either end, where superblocks and partition tables lie */
#define SAMPLE_COUNT 64
#define SAMPLE_BYTES (64 << 10)

struct contents {
	char summary[1024]; /* "xfs 5f2a...", or a partition table and what is in it; empty if it is
			       blank */
	char old_member[DISK_NAME_SIZE]; /* a partition that has an md superblock */
};

/*
 * Blank is no signature, no partition, and nothing but zeros or nothing but ones at both ends and
 * in evenly spaced samples.
 */
int contents_read(const struct drive *drive, struct contents *contents, struct error *error);
