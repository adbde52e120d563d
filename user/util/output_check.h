/* SPDX-License-Identifier: MIT */
/* Checks that an output does not replace a device or a file that is in use. */
#pragma once

#include <sys/stat.h>

#include "util/error.h"
#include "util/safe_path.h"

#define OLD_SUFFIX ".old"

/* Fills `status`, with zeros if there is no such file yet. */
int output_check_target(const char *path, const struct safe_path *place, struct stat *status,
			struct error *error);
/* Whether the file that is there can become FILE.old, and nothing in use is lost by that. */
int output_check_keeping(const char *path, const struct safe_path *place, struct error *error);

int output_refuse_busy(const char *path, struct error *error);
