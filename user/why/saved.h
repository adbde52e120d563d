/* SPDX-License-Identifier: MIT */
/* Reads back the output of `why --json`, or the slow operations of a recording. */
#pragma once

#include "util/error.h"
#include "why/print.h"

#define MAX_SAVED_OPERATIONS 100000

/* Each is empty or 0 for any. */
struct saved_choice {
	uint64_t over_ns;
	const uint32_t *pids;
	size_t pid_count;
	const char *cgroup;
};

/* All zeros at first. */
struct saved_operations {
	GArray *operations; /* of struct operation; NULL before the first file */
	struct why_summary summary;
	struct strings notes; /* for the user */
};

/*
 * Adds a file, which may be gzipped, or "-". Its own summary counts if it has one and everything is
 * chosen; otherwise one is made from the operations that it lists.
 */
int saved_operations_read(struct saved_operations *saved, const char *path,
			  const struct saved_choice *choice, struct error *error);
/* By their ends. */
void saved_operations_sort(struct saved_operations *saved);
void saved_operations_free(struct saved_operations *saved);
