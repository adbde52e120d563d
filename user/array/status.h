/* SPDX-License-Identifier: MIT */
/* Each array's drives as `array status` lists them: its members, and those that have left it. */
#pragma once

#include "array/drive_history.h"

struct drive_status {
	char name[DISK_NAME_SIZE];
	const struct array_member *member; /* NULL if md no longer lists it */
	const char *role;		   /* a member's state, "in_use" or "removed" */
	int slot;
	struct identity identity;
	bool has_vanished, is_last_copy;

	/* For a drive that has failed or vanished, exactly one of these is set. */
	bool should_be_pulled;
	char keep_reason[256];
};

struct array_status {
	const struct md_array *array;
	struct drive_status *drives; /* sorted by slot; drives without a slot are last */
	size_t drive_count;
};

struct array_statuses {
	const struct md_arrays *arrays; /* borrowed */
	struct array_status *items;	/* one for each array */
};

void array_statuses_make(int root, const struct md_arrays *arrays,
			 const struct drive_history *known, struct array_statuses *statuses);
void array_statuses_free(struct array_statuses *statuses);

bool drive_status_has_failed(const struct drive_status *drive);
bool array_statuses_have_problem(const struct array_statuses *statuses);
