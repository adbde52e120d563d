/* SPDX-License-Identifier: MIT */
/* An array's sync_speed_min and _max while a governor steers them, and the way back. */
#pragma once

#include "base/file.h"
#include "provision/executor.h"
#include "provision/governor.h"

struct sync_limits {
	const struct disk *array;
	uint64_t floor_kib, ceiling_kib; /* per second and member */
	struct journal journal;
};

/* The name of an array's journal, and of the lock that one governor at a time holds. */
struct path sync_limits_journal(const char *array);

int sync_limits_set(struct sync_limits *limits, enum gear gear, struct error *error);

/*
 * Restores the limits that killed governors have left, and adds those arrays to `restored`. Arrays
 * with a running governor are added to `steered`.
 */
int sync_limits_recover(const char *folder, struct strings *restored, struct strings *steered,
			struct error *error);
