/* SPDX-License-Identifier: MIT */
/* The keys of a path that exists. */
#pragma once

#include "fabric/connection.h"

enum keys_match {
	KEYS_SAME,
	KEYS_UNKNOWN,
	KEYS_EXTRA, /* the path has all of the request's keys, and another */
	KEYS_DIFFER,
};

struct keys_comparison {
	enum keys_match match;
	const char *how; /* follows "is connected"; NULL for KEYS_SAME */
};

struct keys_comparison path_keys_compare(const struct path_request *request,
					 const struct fabric_path *path);
/* Adds the steps that let only root read the keys in sysfs. */
void path_keys_hide(const struct fabric_path *path, struct plan *plan);
