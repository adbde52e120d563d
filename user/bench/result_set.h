/* SPDX-License-Identifier: MIT */
/* Results that are shown together: one of our runs, or all fio outputs, which are often a sweep. */
#pragma once

#include "bench/run.h"

struct listed_result {
	const struct result *result;
	struct result_label label; /* with its file, if the set has several */
};

struct result_set {
	const struct benchmarks *benchmarks;
	const struct run *run; /* the first */
	size_t run_count;
	struct listed_result *items;
	size_t count, invalid_count;
	struct findings findings; /* one for all results that fail the same check */
	struct strings notes;	  /* the runs' notes, and the checks that could not run */
};

/* Calls `show` for each set. */
void result_sets_show(const struct benchmarks *benchmarks,
		      void (*show)(const struct result_set *set, void *context), void *context);

bool result_set_has_run(const struct result_set *set, const struct run *run);
