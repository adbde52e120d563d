/* SPDX-License-Identifier: MIT */
/*
 * Where a path leads, for root to write there. No link on the way is followed unless it belongs to
 * root, to us or to the user who ran sudo: anyone else's may have been planted.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "util/error.h"

struct safe_path {
	int dir;		 /* O_PATH; the caller closes it */
	char name[NAME_MAX + 1]; /* need not exist */
	bool is_descriptor;	 /* as /dev/stdout is: the only link that `name` can be */
};

/* These say "cannot write to PATH" and why. */
int safe_path_find(const char *path, struct safe_path *place, struct error *error);
/* open(2), which returns the descriptor. */
int safe_path_open(const char *path, int flags, mode_t mode, struct error *error);
/* mkdir(2), but a directory that is there will do. */
int safe_path_make_dir(const char *path, mode_t mode, struct error *error);

/* For a path that a system call or another program takes whole: fails only for a planted link. */
int safe_path_check_links(const char *path, struct error *error);
/* Whether the file is a stranger's in a directory that all may write to, as /tmp is. */
bool safe_path_is_planted(const struct safe_path *place, const struct stat *file);

/*
 * For stored state that root acts on: fails if another user could have written it. After -ENOENT,
 * do not read it: a stranger may have made it since.
 */
int safe_path_check_private(const char *path, struct error *error);
