/* SPDX-License-Identifier: MIT */
/* Where results go: standard output, or the file of -o. */
#pragma once

#include <stddef.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/error.h"

struct output {
	FILE *stream;
	const char *name;

	/* A whole file, until it is closed. */
	char *text;
	size_t size;
	mode_t mode;
};

/* `path` is NULL or "-" for standard output. */
int output_open(struct output *output, const char *path, struct error *error);
/*
 * For a file that does harm or is useless when cut short, such as a policy: it appears when it is
 * closed without an error, or an earlier one stays. `mode` is for a new one.
 */
int output_open_whole(struct output *output, const char *path, mode_t mode, struct error *error);

/* Pushes out what was printed. `printed` is the printer's result. -EPIPE: the reader has left. */
int output_flush(struct output *output, int printed, struct error *error);

/*
 * Returns `result`, or if that is 0 or -EPIPE, any failure to close: a reader that has left is no
 * error. Safe if it was never opened.
 */
int output_close(struct output *output, int result, struct error *error);

/* Lines are 0, and columns 80, if it is not a terminal. */
void output_screen_size(const struct output *output, size_t *lines, size_t *columns);
