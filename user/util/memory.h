/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* For another library's allocation: if it has failed, end the process, as GLib does for its own. */
static inline void memory_require(bool is_allocated)
{
	if (!is_allocated)
		g_error("out of memory");
}
