/* SPDX-License-Identifier: MIT */
/* Slow operations as text and as JSON lines. */
#pragma once

#include <stdio.h>

#include "model/operation_log.h"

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
};

struct why_view {
	void (*print_operation)(FILE *stream, const struct operation *operation);
	void (*print_missed)(FILE *stream, const struct missed_operations *missed);
	void (*print_summary)(FILE *stream, const struct why_summary *summary);
};

extern const struct why_view why_text_view, why_json_view;

struct line {
	char text[2048];
};

/* "postgres[4711]", or "unknown process". */
struct line victim_label(const struct victim *victim);
/* "fsync 212ms  postgres[4711] /srv/data0/wal/0001" */
struct line operation_heading(const struct operation *operation);
/* "nvme2n1 write", "log force" */
struct line wait_label(const struct wait *wait);

/* Its heading, and a line for each part. */
void operation_print(FILE *stream, const struct operation *operation);
/* How many operations were slow, the causes by the time lost to them, and what is not known. */
void operation_log_print(FILE *stream, const struct operation_log *log, uint64_t span_ns);
