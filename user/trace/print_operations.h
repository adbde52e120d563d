/* SPDX-License-Identifier: MIT */
/* Slow operations and their causes as text. */
#pragma once

#include <stdio.h>

#include "model/operation_log.h"

struct line {
	char text[2048];
};

/* "postgres[4711]", or "unknown process". */
struct line victim_label(const struct victim *victim);
/* "fsync 212ms  postgres[4711] /srv/data0/wal/0001" */
struct line operation_heading(const struct operation *operation);
/* "nvme2n1 write", "log force" */
struct line wait_label(const struct wait *wait);
/* "nvme2n1", "nvme2n1 on store7", or "-". */
struct line culprit_label(const struct wait *wait);

/* Its heading, and a line for each part. */
void operation_print(FILE *stream, const struct operation *operation);
/* How many operations were slow, the causes by the time lost to them, and what is not known. */
void operation_log_print(FILE *stream, const struct operation_log *log, uint64_t span_ns);
