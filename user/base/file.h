/* SPDX-License-Identifier: MIT */
/* Whole text files. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* A pipe will do, and "-" is standard input. Refuses what is not text. Free `*text`. */
int file_read_text(const char *path, char **text, struct error *error);

/* All of them, or a negative errno. */
int file_write(int fd, const void *bytes, size_t size);

/* For root alone, and all or nothing even if the power fails. Callers exclude each other. */
int file_replace(const char *directory, const char *name, const char *text, struct error *error);
