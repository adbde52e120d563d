/* SPDX-License-Identifier: MIT */
/* A search for a drive's users. It runs in a child process, which is killed if it blocks. */
#pragma once

#include "sys/aliases.h"

/* In memory that the parent shares. */
struct usage_scan {
	struct aliases aliases; /* only the child uses them */
	_Atomic uint64_t steps;
	char looking_at[256];
	dev_t own_export; /* a block device whose export is no use; 0 for none */
	bool counts_readers, is_done;
	int result;
	struct error why;
};

/* Call before anything that may block. Returns false once a user is found, to end the search. */
bool usage_scan_step(struct usage_scan *scan, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Keeps the first result of the highest priority: -EBUSY, then any other, then USAGE_UNSEEN. */
void usage_scan_report(struct usage_scan *scan, int result, const char *id, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
/* Returns what `search` reported, or -ETIMEDOUT if one of its steps took ten seconds. */
int usage_scan_run(void (*search)(struct usage_scan *scan, const void *context),
		   const void *context, struct error *error);

/* Reads the block device that a table of mounts names as its source. */
bool usage_read_node(const char *source, struct file_id *id);
/* Searches the descriptors and shared mappings of every thread. */
void usage_find_writer(struct usage_scan *scan);
