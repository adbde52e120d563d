/* SPDX-License-Identifier: MIT */
/*
 * Where a path leads, for root to write there. No link on the way is followed unless it belongs to
 * root, to us or to the user who ran sudo: anyone else's may have been planted.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

struct place {
	int folder;		 /* O_PATH; the caller closes it */
	char name[NAME_MAX + 1]; /* need not exist */
	bool is_descriptor;	 /* as /dev/stdout is: the only link that `name` can be */
};

/* These say "cannot write to PATH" and why. */
int place_find(const char *path, struct place *place, struct error *error);
/* open(2), which returns the descriptor. */
int place_open(const char *path, int flags, mode_t mode, struct error *error);
/* mkdir(2), but a folder that is there will do. */
int place_make_folder(const char *path, mode_t mode, struct error *error);

/* For stored state that root acts on: fails if another user could have written it. */
int place_check_private(const char *path, struct error *error);
