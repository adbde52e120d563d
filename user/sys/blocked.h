/* SPDX-License-Identifier: MIT */
/* Users' threads in uninterruptible sleep. Reading this takes none of their locks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct blocked_thread {
	uint32_t pid, tid;
	char name[64];
	char function[64]; /* of the kernel, in which it sleeps; empty if that is hidden */
	uint64_t sleeps;   /* so far */
};

/* All zeros is none. */
struct blocked_threads {
	struct blocked_thread *items;
	size_t count;
	bool are_some_hidden; /* /proc does not show all of the node's processes */
};

/* Both fail only for memory. Free `items` whatever the result. */
int blocked_threads_read(int root, struct blocked_threads *threads);
/* Those of `earlier` that have not woken since. */
int blocked_threads_still(int root, const struct blocked_threads *earlier,
			  struct blocked_threads *threads);
