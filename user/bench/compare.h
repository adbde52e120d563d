/* SPDX-License-Identifier: MIT */
/* Compares two sets of results, load by load, for changes that exceed the noise. */
#pragma once

#include "bench/run.h"

enum compare_verdict {
	COMPARE_SAME,
	COMPARE_NOISY, /* beyond the threshold, but within the noise */
	COMPARE_BETTER,
	COMPARE_NEW,
	COMPARE_UNMEASURED,
	/* The verdicts from here on fail the comparison. */
	COMPARE_WORSE,
	COMPARE_INVALID,
	COMPARE_MISSING,
	COMPARE_DIFFERENT_LOAD, /* the name is the same, but not the load */
};

enum metric {
	METRIC_IOPS,
	METRIC_P99,
	METRICS,
};

struct change {
	double before, after; /* geometric means of the repeats */
	double share, noise_share;
	bool is_noise_assumed;
	enum compare_verdict verdict;
};

struct result_pair {
	struct result_label label;
	size_t repeats[2];
	struct change changes[METRICS];
	enum compare_verdict verdict;
};

struct comparison {
	double thresholds[METRICS]; /* set by the caller */
	LIST_OF(struct result_pair) pairs;
	struct strings differences; /* between the machines */
};

const char *compare_verdict_name(enum compare_verdict verdict);

/* Results of one name on one side count as repeats. Call comparison_free() afterwards. */
void compare_benchmarks(const struct benchmarks sides[2], struct comparison *comparison);
size_t comparison_count_failures(const struct comparison *comparison);
void comparison_free(struct comparison *comparison);
