/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
#pragma once

#include <linux/types.h>

#include "store.h"

/* The program's arguments. `directory` is the caller's descriptor of /sys/block/DISK/mq/N. */
struct inspection_request {
	__u64 directory;
	__u64 diskseq;
	__u64 first_tag;
	__u64 jiffy_ns;
	__u64 includes_sharers; /* the requests of other disks that share the tags */
};

/* For SLOTS_PER_PAGE tags. The program returns 1 if it filled this, and 0 if the disk is another.
 */
struct inspection {
	__u64 issue_ns[SLOTS_PER_PAGE]; /* by the kernel's records; 0 if the tag is not in flight */
	__u64 stamps_requests;		/* whether the disk sets io_start_time_ns */
	__u64 tag_count;
	__u64 is_frozen;
};
