/* SPDX-License-Identifier: MIT */
/* Replaces a member with a new drive, without ever losing a copy of the data. */
#pragma once

#include "array/status.h"
#include "plan/plan.h"

struct replacement {
	char array[DISK_NAME_SIZE], array_uuid[40];
	struct drive_status old;
	char other_volumes[256]; /* on the old member's physical drive; empty if there are none */
	bool copies_old;	 /* the old drive is in sync, and stays until the new one is too */
	bool is_old_listed;	 /* md still lists the old drive, so it must be removed */

	struct candidate new_drive;
	bool has_joined; /* the new drive is in the array: a spare, or added by an earlier run */
	bool has_taken_over; /* it has joined, and is no longer a spare */
};

/*
 * `old` is a name, a node or a serial. Set `new_drive.drive` and `new_drive.may_hold_data` first.
 */
int replacement_prepare(struct replacement *replacement, const char *old, const char *state_dir,
			struct error *error);
struct token replacement_token(const struct replacement *replacement);

/* Adds every step except the removal of the old drive. */
void replacement_plan_start(const struct replacement *replacement, const char *state_dir,
			    struct plan *plan);
/* Adds the removal, if md lists the old drive. Apply it only after replacement_poll() returns 0. */
void replacement_plan_removal(const struct replacement *replacement, struct plan *plan);

/*
 * Returns 0 once md no longer uses the old drive, and -EAGAIN until then. Free `health` whatever
 * the result.
 */
int replacement_poll(const struct replacement *replacement, struct array_health *health,
		     struct error *error);
