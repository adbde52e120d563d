/* SPDX-License-Identifier: MIT */
/* Putting a new drive in an old one's place, without ever giving up a copy. */
#pragma once

#include "array/status.h"
#include "plan/plan.h"

struct replacement {
	char array[DISK_NAME_SIZE], array_uuid[40];
	struct drive_status old;
	char other_volumes[256]; /* on its physical drive; empty if there is none */
	bool is_copied;		 /* the old one is in sync, and stays until the new one is too */
	bool is_listed;		 /* md has the old one still, so it is to be removed */

	struct candidate fresh;
	bool has_joined; /* the new one is in the array already: a spare, or from an earlier run */
	bool is_at_work; /* and it is no longer a spare */
};

/* `old` is a name, a node or a serial. Set `fresh.drive` and `fresh.may_hold_data` first. */
int replacement_prepare(struct replacement *replacement, const char *old, const char *state_dir,
			struct error *error);
struct token replacement_token(const struct replacement *replacement);

/* The last step, if `is_listed`, removes the old one. It must wait until that has been let go. */
void replacement_plan_start(const struct replacement *replacement, const char *state_dir,
			    struct plan *plan);
void replacement_plan_removal(const struct replacement *replacement, struct plan *plan);

/* 0 once md has let go of the old one, and -EAGAIN until then. Free `health` whatever the result.
 */
int replacement_poll(const struct replacement *replacement, struct array_health *health,
		     struct error *error);
