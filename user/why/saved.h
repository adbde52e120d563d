/* SPDX-License-Identifier: MIT */
/* Reads back the output of `why --json`, or the slow operations of a recording. */
#pragma once

#include "util/error.h"
#include "util/json_stream.h"
#include "why/print.h"

#define MAX_SAVED_OPERATIONS 100000

/* Each is empty or 0 for any. */
struct saved_choice {
	uint64_t over_ns;
	const uint32_t *pids;
	size_t pid_count;
	const char *cgroup;
};

bool saved_choice_has(const struct saved_choice *choice, const struct operation *operation);

/* All zeros at first. */
struct saved_operations {
	GArray *operations; /* of struct operation; NULL before the first file */
	struct why_summary summary;
	struct strings notes; /* for the user */

	/* For saved_operations_join(). */
	GArray *hosts; /* of struct joined_host, one for each file */
	GArray *unchosen_commands;
	uint64_t longest_span_ns;
};

/*
 * Adds a file, which may be gzipped, or "-". Its own summary counts if it has one and everything is
 * chosen; otherwise one is made from the operations that it lists.
 */
int saved_operations_read(struct saved_operations *saved, const char *path,
			  const struct saved_choice *choice, struct error *error);
/* The same for a stream that is open, which it closes. */
int saved_operations_take(struct saved_operations *saved, struct json_stream *stream,
			  const struct saved_choice *choice, struct error *error);
/* Whether it is the output of `why --json`. Call before the first object is read. */
bool stream_is_why_output(struct json_stream *stream);
/* Call after the last file. Puts each target's commands into its initiators' operations. */
void saved_operations_join(struct saved_operations *saved);
/* By their ends. */
void saved_operations_sort(struct saved_operations *saved);
void saved_operations_free(struct saved_operations *saved);
