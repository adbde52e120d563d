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

/* A path that is too long comes back empty, which no system call accepts. */
struct path path_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The path may be a pipe, or "-" for standard input. Refuses what is not text. Free `*text`. */
int file_read_text(const char *path, char **text, struct error *error);

/* Whether the kernel can read the file, or tell that it is missing, without I/O. Causes no I/O. */
bool file_is_cached(const char *path);

/* Writes all of the bytes, or returns a negative errno. */
int file_write(int fd, const void *bytes, size_t size);

/* open(2) of what the descriptor refers to. Returns the new one, or a negative errno. */
int file_reopen(int fd, int flags);
/*
 * -1 leaves the user or the group as it is. It is no failure if the file system forbids the change.
 */
int file_set_owner(int fd, uid_t user, gid_t group, mode_t mode);

/*
 * Replaces a file that only root may read, atomically even if the power fails. The caller must hold
 * a lock that excludes other writers.
 */
int file_replace(const char *directory, const char *name, const char *text, struct error *error);
/*
 * The same for a file of the system's or the user's, in a directory that exists. An existing file
 * keeps its owner and mode, unless safe_path_is_untrusted_file(). Both functions follow links as
 * util/safe_path.h says.
 */
int file_put(const char *path, const char *text, mode_t mode, struct error *error);
