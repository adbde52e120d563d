/* SPDX-License-Identifier: MIT */
#pragma once

#include "bpf/path_names.h"

struct joined_path {
	char text[sizeof(((struct path_names *)0)->text) + 1];
};

/* "/a/b", or empty for the root. It is not escaped. If it is not whole, its beginning is missing.
 */
struct joined_path path_from_names(const struct path_names *names);
