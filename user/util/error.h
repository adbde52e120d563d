/* SPDX-License-Identifier: MIT */
/*
 * A failure is returned as a negative errno, with an id and a line of text for the command to
 * print.
 */
#pragma once

struct error {
	char text[512];
	/*
	 * The kind of failure, such as "no-such-device". Scripts rely on it, so it never changes.
	 */
	char id[32];
};

/*
 * Sets the id and the text, with control characters escaped, and returns `code`. To add context to
 * an error, pass its own id and text.
 */
int error_set(struct error *error, int code, const char *id, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
/* For a warning or another line that is not a failure, and so has no id. */
void error_set_text(struct error *line, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* For a memfd that the kernel could not create, grow or read. */
int error_no_memory(struct error *error);
