/* SPDX-License-Identifier: MIT */
/* What a task waits for, from the kernel functions on its stack. */
#pragma once

#include "model/operation.h"

/* Which bios a sleep may be waiting for. */
enum awaited {
	AWAITS_NOTHING,
	AWAITS_OWN,	/* those that its operation submitted */
	AWAITS_READ,	/* its own, or else another's read of its page */
	AWAITS_WRITE,	/* likewise */
	AWAITS_BUFFER,	/* its own, or else another's I/O of a metadata block */
	AWAITS_LOG,	/* writes of the journal */
	AWAITS_MEMBERS, /* md's writes of its superblock or bitmap */
};

struct sleep_site {
	enum cause cause;
	const char *name; /* NULL if the stack has no known function */
	enum awaited awaited;
	bool is_woken_by_holder;
};

struct sleep_stack {
	struct sleep_site site;
	char function[64];  /* the innermost that is not the scheduler's */
	bool is_in_storage; /* it has a function of a local file system or of the block layer */
	enum operation_kind kind; /* if it is submitting a request; otherwise KIND_NONE */
};

/* `functions` begin with the innermost. */
struct sleep_stack sleep_stack_of(const char *const *functions, size_t count);
