/* SPDX-License-Identifier: MIT */
/* User-space threads in uninterruptible sleep. Reading them takes none of their locks. */
#pragma once

#include "model/window.h"

/* Neither can fail. Free `items`. */
void blocked_threads_read(int root, struct blocked_threads *threads);
/* Finds the threads of `earlier` that have not woken since. */
void blocked_threads_still(int root, const struct blocked_threads *earlier,
			   struct blocked_threads *threads);
