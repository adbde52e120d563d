/* SPDX-License-Identifier: MIT */
/* The files that this process uses, so that no output replaces one of them. */
#pragma once

#include <stdbool.h>

#include "util/safe_path.h"

enum file_use {
	FILE_UNUSED,
	FILE_INPUT,
	FILE_OUTPUT,
	FILE_STATE,
};

/* None of the three touches a path, so none can hang. */
void file_use_descriptor(enum file_use use, int fd);
/* `option` may be NULL. Otherwise it must last, and its earlier path is forgotten. */
void file_use_path(enum file_use use, const char *option, const char *path);
/* Each file in the directory whose name matches, or with no pattern, all that is below the
 * directory. */
void file_use_dir(enum file_use use, const char *dir, const char *pattern);
void file_uses_forget(void);

/*
 * What the file is used for, under any name. With `is_output` it is itself one of the outputs, and
 * that use does not count. A negative errno if a use could not be noted.
 */
int file_find_use(const struct safe_path *place, bool is_output);
