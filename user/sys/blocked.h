/* SPDX-License-Identifier: MIT */
/* Users' threads in uninterruptible sleep. Reading this takes none of their locks. */
#pragma once

#include "model/window.h"

/* Neither can fail. Free `items`. */
int blocked_threads_read(int root, struct blocked_threads *threads);
/* Those of `earlier` that have not woken since. */
int blocked_threads_still(int root, const struct blocked_threads *earlier,
			  struct blocked_threads *threads);
