/* SPDX-License-Identifier: MIT */
/* The output of `why`, as text and as JSON lines. */
#pragma once

#include <stdio.h>

#include "model/command_join.h"
#include "trace/print_operations.h"

/* What was not listed in an interval. */
struct missed_operations {
	uint64_t unix_ns, span_ns;
	uint64_t unlisted; /* explained, but over the rate of lines */
	const struct operation_log *log;
};

struct why_summary {
	uint64_t unix_ns, span_ns; /* its end and length */
	char hostname[128];
	struct operation_log log;
	struct strings coverage_warnings;
	const GArray
		*streams; /* of a target that has listed all that was slow; see why/streams.h */
	struct join_counts commands; /* with the files of several hosts */
};

struct why_view {
	void (*print_operation)(FILE *stream, const struct operation *operation);
	void (*print_missed)(FILE *stream, const struct missed_operations *missed);
	void (*print_summary)(FILE *stream, const struct why_summary *summary);
};

/* A line on the commands of several hosts, or an empty one. */
struct line join_counts_text(const struct join_counts *counts);

extern const struct why_view why_text_view, why_json_view;
