/* SPDX-License-Identifier: MIT */
/* A moment as people type it: 10m, 2d, 03:15, 2025-01-31 03:15, RFC 3339, @1738293300 or now. */
#pragma once

#include <stdint.h>

#include "util/error.h"

/*
 * A time without a zone is local. A time of day is its first occurrence after `after_ns`, or if
 * that is 0, its last one up to `now_ns`. A local time that a day has twice, or not at all, is
 * refused.
 */
int past_time_parse(const char *text, uint64_t now_ns, uint64_t after_ns, uint64_t *unix_ns,
		    struct error *error);
