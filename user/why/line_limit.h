/* SPDX-License-Identifier: MIT */
/* Which operations are listed, when more are slow than a person can read. */
#pragma once

#include "model/operation.h"

#define MAX_LISTED_CULPRITS 32

/* Set `most`, and zero the rest, for each interval. */
struct line_limit {
	uint64_t most;
	uint64_t listed, unlisted;
	uint64_t culprits[MAX_LISTED_CULPRITS]; /* hashes of those that have been listed */
	size_t culprit_count;
};

/* Counts it. The first of each cause and culprit is listed even past the limit. */
bool line_limit_admits(struct line_limit *limit, const struct operation *operation);
