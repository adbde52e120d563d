/* SPDX-License-Identifier: MIT */
/* Every reader of files and options, with what shows its result, for fuzzing and for replay. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct reader {
	const char *name;
	const char *file; /* what the input is called in its directory */
	/* `text` is the file's, up to its first NUL, and may be cut up. None changes the machine.
	 */
	bool (*accepts)(const char *dir, const char *path, char *text);
};

/* The last has no name. */
extern const struct reader readers[];

/* Writes the input into `dir`, and gives it to the reader. */
bool reader_feed(const struct reader *reader, const char *dir, const uint8_t *bytes, size_t size);
