/* SPDX-License-Identifier: MIT */
/* `array destroy`: stops arrays, erases their superblocks, and takes them out of the node's files.
 */
#pragma once

#include "array/stored.h"

struct destroyed_drive {
	struct candidate candidate; /* its name is empty if it is not attached */
	uint64_t erased_bytes;	    /* at its start: the superblock, and the start of the data */
	uint64_t checksum;	    /* of those bytes, while the array could not be written to */
	char next_array[40];	    /* of a shared spare: the UUID of the array that gets it */
	bool is_cleared;	    /* a finished run has seen it without the superblock */
	bool has_superblock;	    /* not stored */
};

struct destroyed_array {
	char name[33], uuid[40];
	char holds[1024];	      /* its signatures */
	struct write_mark write_mark; /* empty unless it was running, with its I/O counted */
	bool has_checksums;
	struct path mount_point; /* that create made; may be empty */
	struct strings fstab_lines;
	struct destroyed_drive *drives;
	size_t drive_count;

	/* The rest is not stored. */
	struct destruction *destruction;
	char running[DISK_NAME_SIZE], inactive[DISK_NAME_SIZE];
	bool was_made_read_only; /* by this run */
};

/* It must not be moved, and must outlive its plan. */
struct destruction {
	struct token token;
	struct path inventory; /* may be empty */
	struct destroyed_array *arrays;
	size_t array_count;
	bool is_finished;

	/* The rest is not stored. */
	const char *state_dir;
	struct path file;
	bool is_only_planned;
};

/*
 * Reads the stored plan of an earlier run with that argument, and finds what is left of its arrays.
 * -ENOENT if there is none. Call destruction_free() whatever the result.
 */
int destruction_resume(struct destruction *destruction, const char *name, const char *state_dir,
		       struct error *error);
/* `name` is an array's name, node or UUID, or create's --name. Call destruction_free() too. */
int destruction_begin(struct destruction *destruction, const char *name, const char *state_dir,
		      struct plan *plan);
int destruction_store(const struct destruction *destruction, struct error *error);
/* Stores that every step has succeeded. */
int destruction_finish(struct destruction *destruction, struct error *error);
void destruction_free(struct destruction *destruction);
bool destruction_has_array(const struct destruction *destruction, const char *uuid);
/* Whether any of its arrays is running, or has a superblock on an attached drive. */
bool destruction_has_remains(const struct destruction *destruction);
/* Whether the drive is not attached, and may still have the array's superblock. */
bool destroyed_drive_is_missing(const struct destroyed_drive *drive);
/* Warns of each such drive. */
void destroyed_array_note_missing(const struct destroyed_array *array, struct plan *plan);

/* Fails the plan with -ESTALE if an array or a drive has been written to since it was stored. */
void destruction_plan(struct destruction *destruction, struct plan *plan);
/* After a failure: makes the arrays that could not be stopped writable again. */
void destruction_back_out(const struct destruction *destruction);

/* Takes or compares the checksums of the drives that have the array's superblock. */
int destroyed_array_take_checksums(struct destroyed_array *array, struct error *error);
int destroyed_drive_check(const struct destroyed_drive *drive, struct error *error);
