/* SPDX-License-Identifier: MIT */
/* The superblocks that `array create` makes, read past the page cache. A hung drive blocks this. */
#pragma once

#include "sys/drive.h"

/* Of metadata 1.2. */
struct md_superblock {
	char uuid[40]; /* of its array; empty if the drive has no such superblock */
	char name[33]; /* without the host's name */
	bool is_spare;
	/* mdadm wrote it, and the kernel never has. So its array has not taken a write. */
	bool is_unused;
	uint64_t data_offset_bytes;
};

int md_superblock_read(const struct drive *drive, struct md_superblock *superblock,
		       struct error *error);
/*
 * A checksum of the drive's first `bytes`, a multiple of 4 KiB, without md's bitmap. It changes
 * when the array takes a write, since the kernel then updates the superblock.
 */
int md_superblock_checksum(const struct drive *drive, uint64_t bytes, uint64_t *checksum,
			   struct error *error);

struct xfs_superblock {
	char uuid[40];	  /* empty if there is no XFS */
	bool is_complete; /* mkfs.xfs has finished. Until then the kernel refuses to mount it. */
};

int xfs_superblock_read(const struct drive *drive, struct xfs_superblock *superblock,
			struct error *error);
