/* SPDX-License-Identifier: MIT */
/*
 * Whether a drive may be written to, and the token by which a user agrees to that. Find the drive
 * with drive_find(), vet it, compare the token, vet it in full, and vet it again just before the
 * first write.
 */
#pragma once

#include "sys/contents.h"

struct candidate {
	struct drive drive;
	const char *state_dir; /* with the saved exports; NULL for the default */
	bool may_hold_data;    /* the user has given up its data, by name */
	bool is_only_planned; /* nothing will be written, so processes out of sight are no objection
			       */
	char domain[64];      /* what it may fail together with; empty if that is not known */
	struct contents contents; /* set by write_check_drive() */
	struct error unseen;	  /* likewise: what a write would be refused for, or empty */
};

/*
 * Refuses one that is in use in any way, has no identity, cannot be written, holds data that was
 * not given up (-ENOTEMPTY), or could not be checked. It writes nothing.
 */
int write_check_drive(struct candidate *candidate, struct error *error);
/* Its last part: -ENOTEMPTY if the contents that it found were not given up. */
int write_check_contents(const struct candidate *candidate, struct error *error);
/* As write_check_drive(), and refuses it if it is no longer the very drive, with the same contents.
 */
int write_check_again(const struct candidate *candidate, struct error *error);
/*
 * Samples can miss data. This reads each drive whose data was not given up, all at once: its first
 * `bytes`, or all of it if it is smaller. Call it once, when the user has agreed to the write.
 */
int write_check_in_full(const struct candidate *candidates, size_t count, uint64_t bytes,
			struct error *error);
/* Refuses two that are one drive, by whichever link, path or namespace. */
int write_check_distinct(const struct drive *a, const struct drive *b, struct error *error);

struct token {
	char text[13];
};

/*
 * Of `purpose` and each drive's serial, WWID, size and contents; not of names, which change with
 * every boot. It prevents mistakes, and is no secret.
 */
struct token token_of(const char *purpose, const struct candidate *candidates, size_t count);
/* In any letter case. */
int token_check(const struct token *token, const char *given, struct error *error);
