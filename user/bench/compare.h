/* SPDX-License-Identifier: MIT */
/* Compares two sets of results, load by load, for changes that exceed the noise. */
#pragma once

#include "bench/run.h"

enum ruling {
	RULING_SAME,
	RULING_NOISY, /* beyond the threshold, but within the noise */
	RULING_BETTER,
	RULING_NEW,
	RULING_UNMEASURED,
	/* The verdicts from here on fail the comparison. */
	RULING_WORSE,
	RULING_INVALID,
	RULING_MISSING,
	RULING_UNLIKE, /* the name is the same, but not the load */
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
	enum ruling ruling;
};

struct pairing {
	struct result_label label;
	size_t repeats[2];
	struct change changes[METRICS];
	enum ruling ruling;
};

struct comparison {
	double thresholds[METRICS]; /* set by the caller */
	LIST_OF(struct pairing) pairings;
	struct strings differences; /* between the machines */
};

const char *ruling_name(enum ruling ruling);

/* Results of one name on one side count as repeats. Call comparison_free() afterwards. */
void compare_benchmarks(const struct benchmarks sides[2], struct comparison *comparison);
size_t comparison_count_failures(const struct comparison *comparison);
void comparison_free(struct comparison *comparison);
