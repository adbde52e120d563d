/* SPDX-License-Identifier: MIT */
/* The steps that build a layout, or that finish one. */
#pragma once

#include "array/stored.h"

/* What exists of one array. It is found by the array's UUID, on the drives and in the kernel. */
struct set_state {
	struct creation *creation;
	struct raid_set *set;
	char running[DISK_NAME_SIZE];  /* the kernel's name for it, or empty */
	char inactive[DISK_NAME_SIZE]; /* an array that udev could not start holds its drives */
	struct strings marked_nodes;   /* if it is not running: the drives with its superblock */
	bool was_started;	       /* one of those superblocks was written by the kernel */
	bool is_new;		       /* this run has made it */
};

/* It must not be moved, and must outlive its plan. */
struct creation {
	const char *state_dir;
	struct stored_creation stored;
	bool is_resumed;
	struct set_state *sets; /* one for each of the layout's */
};

/* For a new layout. */
void creation_begin(struct creation *creation, const char *state_dir, const struct layout *layout);
/*
 * Takes up the stored plan, if it is for the same options and drives and has left anything on them.
 * Otherwise returns -ENOENT. `missing` counts the drives that were named but not found. Call
 * creation_free() whatever the result.
 */
int creation_resume(struct creation *creation, const char *state_dir,
		    const struct layout_options *options, const struct candidate *drives,
		    size_t count, size_t missing, struct error *error);
/* For a new layout: refuses it if the stored plan that it would replace still has an array. */
void creation_check_name(const struct creation *creation, struct plan *plan);
void creation_free(struct creation *creation);
/* Stores that every step has succeeded. */
int creation_finish(struct creation *creation, struct error *error);
/* Whether any of its arrays is running, or has a superblock. */
bool creation_has_array(const struct creation *creation);

/* Adds what remains to be done, except the registration. */
void creation_plan(struct creation *creation, struct plan *plan);
/*
 * After creation_plan(): copies of the drives that must be blank throughout, for
 * write_check_in_full(). Free the result.
 */
struct candidate *creation_drives_to_read(const struct creation *creation, size_t *count);
/* Whether there are several arrays and any spare, so that a spare may have to move between them. */
bool creation_shares_spares(const struct layout *layout);
/* Warns if arrays made by that kernel release cannot be assembled by earlier kernels. */
void creation_note_kernel(const char *release, const char *name, struct plan *plan);

/* The rest is shared by the planners. */

/* Whether the array has yet to be made, so that its drives will be overwritten. */
bool set_needs_creating(const struct set_state *state);
/* Whether any member held data, so that the new array holds remains of it. */
bool set_was_wiped(const struct raid_set *set);
/* Stores that the array has reached the stage. */
int set_advance(struct set_state *state, enum set_stage stage, struct error *error);
/* Adds the steps for XFS, its mount and its line in fstab. */
void creation_plan_file_system(struct set_state *state, struct plan *plan);
void creation_add_line(struct plan *plan, const char *id, const char *subject, const char *path,
		       const char *line);
