/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sys/host.h"

/*
 * Finds up to `capacity` kernel symbols that `is_wanted` accepts; `module` is empty for the
 * kernel's own. Returns how many, or a negative errno: -EPERM if their addresses are hidden.
 */
int symbols_find(const struct host *host, bool (*is_wanted)(const char *name, const char *module),
		 uint64_t *addresses, size_t capacity);
