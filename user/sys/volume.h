/* SPDX-License-Identifier: MIT */
/* The mounted file system that a directory is on, and the holes of a file. */
#pragma once

#include <stdint.h>

#include "util/error.h"

struct volume {
	char type[32], options[512];
	uint64_t capacity_bytes, free_bytes, block_bytes;
	/* Of XFS; otherwise 0. */
	uint64_t allocation_groups, log_bytes, stripe_unit_bytes, stripe_width_bytes;
};

int volume_read(const char *dir, struct volume *volume, struct error *error);

/* The bytes among the first `size` that are in holes or unwritten extents, or beyond the end. */
int volume_count_unwritten(int fd, uint64_t size, uint64_t *bytes);
