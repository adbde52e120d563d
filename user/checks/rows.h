/* SPDX-License-Identifier: MIT */
/* Runs of a snapshot's rows, and the figures that rules take from them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/snapshot.h"

#define DATA_OPS (BIT(OP_READ) | BIT(OP_WRITE))
#define ALL_OPS UINT32_MAX /* the only set that has the rows whose ops were merged */

struct rows {
	struct row *const *items;
	size_t count;
};

struct rows rows_of_stage(const struct snapshot *snapshot, enum stage stage);
struct rows rows_of_disk(const struct snapshot *snapshot, enum stage stage, uint64_t diskseq);

/* Takes from the front of `rest` the rows whose keys are `alike` the first one's. */
struct rows rows_take(struct rows *rest,
		      bool (*alike)(const struct row_key *a, const struct row_key *b));
bool same_disk(const struct row_key *a, const struct row_key *b);
bool same_queue(const struct row_key *a, const struct row_key *b);

/* The row of all others, and I/O that has no cgroup, have no named owner. */
bool owner_is_named(const char *owner);

bool row_has_op(const struct row *row, uint32_t ops);
struct histogram rows_sum(struct rows rows, uint32_t ops);
uint64_t rows_count(struct rows rows, uint32_t ops);

/* All are 0 without samples. */
double percentile_ns(const struct histogram *histogram, uint32_t percent);
/*
 * The ends of the range in which the true percentile lies, given how many samples there are: three
 * standard deviations of its rank on either side.
 */
double percentile_at_least_ns(const struct histogram *histogram, uint32_t percent);
double percentile_at_most_ns(const struct histogram *histogram, uint32_t percent);
/* Half of all the time was spent in requests that took this long or longer. Stalls weigh fully. */
double time_weighted_median_ns(const struct histogram *histogram);
double mean_ns(const struct histogram *histogram);
/*
 * The mean minus `errors` standard errors, so that a few slow requests do not raise a finding. If
 * any request took half a second, that is not noise, and the plain mean is returned.
 */
double mean_at_least_ns(const struct histogram *histogram, double errors);
double mean_bytes(const struct histogram *histogram);
double ratio(double part, double whole);
