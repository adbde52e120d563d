/* SPDX-License-Identifier: MIT */
/*
 * Whether a drive may be written to, and the token by which a user agrees to that. The order is
 * drive_find(), write_check_drive(), token_check(), write_check_in_full(), and write_check_again()
 * just before the first write.
 */
#pragma once

#include "sys/contents.h"

struct candidate {
	struct drive drive;
	const char *state_dir; /* holds the saved exports; NULL for the default */
	uint64_t own_bytes;    /* at its start, an interrupted run's own superblock */
	bool may_hold_data;    /* the user has named it in --wipe */
	bool is_only_planned;  /* nothing will be written, so hidden processes are tolerated */
	char domain[64];       /* its failure domain; empty if unknown */

	/* Set by write_check_drive(). */
	struct contents contents;
	struct error unseen; /* if only planned: why a write would be refused, or empty */
};

/*
 * Refuses a drive that is in use in any way, has no identity, cannot be written, holds data without
 * `may_hold_data` (-ENOTEMPTY), or could not be checked. It writes nothing.
 */
int write_check_drive(struct candidate *candidate, struct error *error);
/* One of those checks alone, with a text as usage_of_drive() gives. */
int write_check_saved_export(const struct candidate *candidate, struct error *why);
/* The last of those checks alone: -ENOTEMPTY if data was found and `may_hold_data` is not set. */
int write_check_contents(const struct candidate *candidate, struct error *error);
/*
 * Repeats write_check_drive(), and also refuses a drive that was swapped or whose contents have
 * changed.
 */
int write_check_again(const struct candidate *candidate, struct error *error);
/*
 * Samples can miss data, so this reads the first `bytes` of each drive without `may_hold_data`, or
 * the whole drive if it is smaller. The drives are read in parallel. Call it once, after the user
 * has agreed to the write.
 */
int write_check_in_full(const struct candidate *candidates, size_t count, uint64_t bytes,
			struct error *error);
/* Refuses two devices that are the same drive, through any link, path or namespace. */
int write_check_distinct(const struct drive *a, const struct drive *b, struct error *error);

struct token {
	char text[13];
};

/*
 * A hash of `purpose` and each drive's serial, WWID, size and contents. Names are left out, since
 * they change with every boot. A token prevents mistakes; it is not a secret. Rewording `purpose`
 * or a summary of contents changes the token.
 */
struct token token_of(const char *purpose, const struct candidate *candidates, size_t count);
/* Ignores letter case. */
int token_check(const struct token *token, const char *given, struct error *error);
