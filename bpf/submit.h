/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
#pragma once

#include <linux/types.h>

#include "store.h"

#define CALL_SET_BITS 8

/* A batch is one task's plug for one disk: a few ops and sizes, on the queues of one CPU. */
#define CALL_GROUPS 16

/* Marks a page of the detail rows, as opposed to the disk's own. */
#define CALL_PAGE_IS_DETAIL (1U << 31)

/* The commands of one call that belong in one histogram. */
struct call_group {
	__u32 page;
	__u32 commands;
	__u64 bytes;
};

struct call {
	__u64 start_ns;
	__u64 disk; /* union disk_entry */
	__u64 commands;
	struct call_group groups[CALL_GROUPS];
};

struct call_set {
	__u64 tasks[SET_WAYS];
	struct call calls[SET_WAYS];
};
