/* SPDX-License-Identifier: MIT */
/* Replaces a member with a new drive, without ever losing a copy of the data. */
#pragma once

#include "array/status.h"
#include "plan/plan.h"
#include "util/file.h"

struct stored_replacement {
	struct token token;
	uint64_t begun_ms;
	bool is_finished;
	char array_uuid[40];
	struct path old_argument; /* as it was typed */
	char old_name[DISK_NAME_SIZE], old_serial[84],
		old_wwid[256]; /* the last two may be empty */
	struct candidate new_drive;
};

struct replacement {
	char array[DISK_NAME_SIZE], array_uuid[40];
	struct drive_status old;
	char other_volumes[256]; /* on the old member's physical drive; empty if there are none */
	bool copies_old;	 /* the old drive is in sync, and stays until the new one is too */
	bool is_old_listed;	 /* md still lists the old drive, so it must be removed */

	struct candidate new_drive;
	bool has_joined; /* the new drive is in the array: a spare, or added by an earlier run */
	bool has_taken_over; /* it has joined, and is no longer a spare */

	struct stored_replacement stored;
	bool is_resumed;       /* `stored` is an earlier run's */
	bool has_begun_wipe;   /* that run has erased signatures of the new drive */
	bool is_done;	       /* that run has left nothing to do in the array */
	struct path inventory; /* from --inventory, or empty */
};

/*
 * `old` is a name, a node or a serial. Set `new_drive.drive` and `new_drive.may_hold_data` first.
 * With an earlier run's `token`, the old drive is that run's, whatever `old` names now. `token` may
 * be NULL.
 */
int replacement_prepare(struct replacement *replacement, const char *old, const char *token,
			const char *state_dir, struct error *error);
/* Whether the drive can be a member of the array. */
int replacement_check_fit(const struct drive *new_drive, const struct md_array *array,
			  struct error *error);
struct token replacement_token(const struct replacement *replacement);

/* Adds every step except the removal of the old drive. */
void replacement_plan_start(const struct replacement *replacement, struct plan *plan);
/* Adds the removal, if md lists the old drive. Apply it only after replacement_poll() returns 0. */
void replacement_plan_removal(const struct replacement *replacement, struct plan *plan);

/*
 * Returns 0 once md no longer uses the old drive, and -EAGAIN until then. Free `health` whatever
 * the result.
 */
int replacement_poll(const struct replacement *replacement, struct array_health *health,
		     struct error *error);

/* Names the replacement onto that drive, for its lock and its stored plan. */
struct path replacement_id(const struct drive *new_drive);
int replacement_store(const struct replacement *replacement, struct error *error);

/* The rest is for replacement_prepare(). */

/* NULL if md does not list it. */
const struct array_member *array_find_member(const struct array_health *health, const char *name);
/* -ENOENT if no plan is stored for the new drive. */
int replacement_read_stored(struct replacement *replacement, struct error *error);
void replacement_begin_stored(struct replacement *replacement, const char *old_argument);
/* NULL if the array neither has nor remembers that drive. */
const struct drive_status *replacement_find_stored_old(const struct stored_replacement *stored,
						       const struct array_status *status);
/* For an argument that matches no member. */
bool replacement_names_stored_old(const struct stored_replacement *stored, const char *argument);
