/* SPDX-License-Identifier: MIT */
/* Everything that `array status` says of one array. */
#pragma once

#include "provision/redundancy.h"
#include "provision/register.h"

/* A member, or a drive that was one. */
struct drive_status {
	char name[DISK_NAME_SIZE];
	const char *role; /* a member's role, "in_use", "removed" or "vanished" */
	int slot;
	struct identity identity;
	bool has_vanished, is_last_copy, should_be_pulled;
};

struct array_status {
	const struct md_array *array;
	struct redundancy redundancy;
	struct drive_status *drives; /* by slot, then those with none */
	size_t drive_count;
	uint32_t spares;
};

/* It borrows from `array`. Free `status->drives` whatever the result. */
int array_status_make(int root, const struct md_array *array, const struct drive_register *known,
		      struct array_status *status);

bool array_status_is_problem(const struct array_status *status);
/* Until its sync ends at that speed. */
double array_sync_seconds(const struct array_health *health, uint64_t bytes_per_s);
