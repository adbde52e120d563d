/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
#pragma once

#include <linux/types.h>

/* Of a longer list, only these are counted. */
#define MAX_PATHLESS_BIOS 65536
#define MAX_PATHLESS_TAGS 65536

/* `directory` is the caller's descriptor of /sys/block/DISK, or of /sys/block/DISK/mq/N. */
struct pathless_request {
	__u64 directory;
	__u64 diskseq;
};

/* The programs add to this. */
struct pathless_io {
	__u64 count;
	__u64 first;	 /* tells the oldest from any that waited before it; 0 if there is none */
	__u64 oldest_ns; /* when that was submitted; 0 if the kernel has not noted it */
};
