/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
#pragma once

#include <linux/types.h>

/* An NQN's field, and the longest name of a cgroup or a file, with the zero that ends it. */
#define NAME_BYTES 256
/* A process's name, with its zero. */
#define PROCESS_NAME_BYTES 16

/* The path of a cgroup, or of a file within its file system. */
struct path_names {
	__u32 is_whole; /* false if the path is too long or too deep */
	__u32 bytes;
	char text[3 * NAME_BYTES]; /* its own name, then its parent's and so on, each with a zero */
};

struct process_name {
	__u32 pid; /* 0 if it is not known */
	char name[PROCESS_NAME_BYTES];
};
