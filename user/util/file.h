/* SPDX-License-Identifier: MIT */
/* Whole text files. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "util/error.h"

struct path {
	char text[PATH_MAX];
};

/* One that is too long comes back empty, which no call accepts. */
struct path path_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A pipe will do, and "-" is standard input. Refuses what is not text. Free `*text`. */
int file_read_text(const char *path, char **text, struct error *error);

/* Whether the kernel can read it, or tell that it is missing, with no I/O. It causes none. */
bool file_is_cached(const char *path);

/* All of them, or a negative errno. */
int file_write(int fd, const void *bytes, size_t size);

/* open(2) of what the descriptor refers to. Returns the new one, or a negative errno. */
int file_reopen(int fd, int flags);
/* -1 leaves the user or the group as it is. A file system that forbids it is no failure. */
int file_set_owner(int fd, uid_t user, gid_t group, mode_t mode);

/* For root alone, and all or nothing even if the power fails. Callers exclude each other. */
int file_replace(const char *directory, const char *name, const char *text, struct error *error);
/*
 * The same for a file of the system's or the user's, in a directory that exists. One that is there
 * keeps its owner and mode, unless it was planted. Both follow links as util/safe_path.h says.
 */
int file_put(const char *path, const char *text, mode_t mode, struct error *error);
