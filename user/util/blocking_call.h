/* SPDX-License-Identifier: MIT */
/* System calls that a hung drive can block for ever, so that not even SIGKILL ends the caller. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct blocking_call {
	/* Runs in a child process, which has none of our descriptors. */
	int (*function)(const void *argument, void *reply);
	const void *argument;
	void *reply; /* copied back; may be NULL */
	size_t reply_size;
	uint64_t limit_ns;
};

/*
 * Returns the function's result, or -EINPROGRESS once the limit has passed. The child then ends
 * when the kernel lets it, and a later call reaps it.
 */
int blocking_call_run(const struct blocking_call *call);
