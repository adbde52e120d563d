/* SPDX-License-Identifier: MIT */
/*
 * Resolves a path so that root can safely write there. A link is followed only if it belongs to
 * root, to us or to the user who ran sudo: anyone else could use one to redirect the write.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "util/error.h"

struct safe_path {
	int dir;		 /* O_PATH; the caller closes it */
	char name[NAME_MAX + 1]; /* need not exist */
	bool is_descriptor;	 /* like /dev/stdout; `name` is never any other kind of link */
};

/* The errors of these three begin with "cannot write to PATH". */
int safe_path_find(const char *path, struct safe_path *place, struct error *error);
/* open(2), which returns the descriptor. */
int safe_path_open(const char *path, int flags, mode_t mode, struct error *error);
/* mkdir(2), but it is no error if the directory exists. */
int safe_path_make_dir(const char *path, mode_t mode, struct error *error);

/* For a path that is passed whole to a system call or a program. Only an untrusted link fails. */
int safe_path_check_links(const char *path, struct error *error);
/* Whether an untrusted user owns the file, in a world-writable directory such as /tmp. */
bool safe_path_is_untrusted_file(const struct safe_path *place, const struct stat *file);

/*
 * For stored state that root acts on: fails if another user could have written it. After -ENOENT,
 * do not read the file: another user may have created it since.
 */
int safe_path_check_private(const char *path, struct error *error);
