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

/* None of these three accesses a path, so none can hang. */
void file_use_descriptor(enum file_use use, int fd);
/* `option` may be NULL. Otherwise it is not copied, and this path replaces its earlier one. */
void file_use_path(enum file_use use, const char *option, const char *path);
/*
 * Each file in the directory whose name matches. With no pattern, everything below the directory.
 */
void file_use_dir(enum file_use use, const char *dir, const char *pattern);
void file_uses_forget(void);

/*
 * Returns the file's enum file_use, under any of its names, or a negative errno. With `is_output`
 * the file is itself one of the outputs, and that use does not count.
 */
int file_find_use(const struct safe_path *place, bool is_output);
