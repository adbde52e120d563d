/* SPDX-License-Identifier: MIT */
/* Failures travel up as a negative errno and one line of text, which the command prints. */
#pragma once

struct error {
	char text[512];
};

/* Sets the text, with control characters escaped, and returns `code`. */
int error_set(struct error *error, int code, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

int error_no_memory(struct error *error);
