/* SPDX-License-Identifier: MIT */
/*
 * Whether a drive may be written to, and the token by which a user agrees to that. Find the drive
 * with drive_find(), vet it, compare the token, and vet it again just before the first write.
 */
#pragma once

#include "host/contents.h"

struct candidate {
	struct drive drive;
	bool may_hold_data;	  /* the user has given up its data, by name */
	const char *state_folder; /* with the saved exports; NULL for the default */
	char domain[64];	  /* what it may fail together with; empty if that is not known */
	struct contents contents; /* set by vet_drive() */
};

/*
 * Refuses one that is in use in any way, has no identity, cannot be written, holds data that was
 * not given up (-ENOTEMPTY), or could not be checked. It writes nothing.
 */
int vet_drive(struct candidate *candidate, struct error *error);
/* The same, and refuses it if it is no longer the very drive, with the same contents. */
int vet_again(const struct candidate *candidate, struct error *error);
/* Refuses two that are one drive, by whichever link, path or namespace. */
int vet_distinct(const struct drive *a, const struct drive *b, struct error *error);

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
