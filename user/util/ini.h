/* SPDX-License-Identifier: MIT */
/*
 * INI text as people save it: any line ending, a byte-order mark, lines of any length. A comment
 * begins at '#', or at a ';' that starts a word.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "util/error.h"

struct ini_line {
	size_t number;
	char *section;	 /* what is between the brackets, on a heading; otherwise NULL */
	const char *key; /* in lower case, with '_' for '-'; NULL if the line has no '=' */
	char *value;	 /* for ini_next_word() */
};

/*
 * Calls `take` for each line that is not blank or a comment. It modifies `text`. An error's text
 * begins with "NAME:LINE: ".
 */
int ini_read(char *text, const char *name,
	     int (*take)(void *context, struct ini_line *line, struct error *error), void *context,
	     struct error *error);

/* Commas, semicolons, spaces and quotes separate words. Returns NULL after the last. */
char *ini_next_word(char **rest);

/* For a path: without the spaces and the one pair of quotes around it. */
char *ini_whole_value(struct ini_line *line);

/* Whether `text` would come back from a value as that one word. */
bool ini_is_word(const char *text);

/* For a value of exactly one word, in any letter case. */
int ini_take_choice(struct ini_line *line, const char *const *names, size_t name_count,
		    size_t *choice, struct error *error);
int ini_take_switch(struct ini_line *line, bool *is_on, struct error *error);
int ini_take_version(struct ini_line *line, unsigned int known, struct error *error);
