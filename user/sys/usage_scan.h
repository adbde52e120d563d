/* SPDX-License-Identifier: MIT */
/* A search for users. It runs in a child process, which is given up if it blocks. */
#pragma once

#include "sys/aliases.h"

/* In memory that the parent shares. */
struct usage_scan {
	struct aliases aliases; /* the child's alone */
	_Atomic uint64_t steps;
	char looking_at[256];
	bool is_done;
	int result;
	struct error why;
};

/* Before anything that may block. False once a user has been found, which ends the search. */
bool usage_scan_step(struct usage_scan *scan, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Keeps the first result of the weightiest kind: -EBUSY, then any other, then USAGE_UNSEEN. */
void usage_scan_report(struct usage_scan *scan, int result, const char *id, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
/* Returns what `search` reported, or -ETIMEDOUT if one of its steps took ten seconds. */
int usage_scan_run(void (*search)(struct usage_scan *scan, const void *context),
		   const void *context, struct error *error);

/* Among the descriptors and shared mappings of every thread. */
void usage_find_writer(struct usage_scan *scan);
