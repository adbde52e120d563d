/* SPDX-License-Identifier: MIT */
/* Fits one stage's rows into a number of lines without changing their totals. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/snapshot.h"

struct folded {
	struct snapshot shown;
	bool ops_merged;
	size_t other_count;	 /* rows that are not shown, because others are slower */
	struct histogram others; /* their sum */
};

/*
 * Groups the stage's rows by `by`. If there are more than `limit`, which is at least 2, it merges
 * their ops; if that is not enough, it keeps those with the highest p99 and sums the rest.
 * The caller frees `shown`.
 */
void fold_stage(const struct snapshot *snapshot, enum stage stage, uint32_t by, size_t limit,
		struct folded *folded);
