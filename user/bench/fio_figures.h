/* SPDX-License-Identifier: MIT */
/* Sums fio's jobs into the figures of one result. */
#pragma once

#include "bench/fio_output.h"

/* 50, 90, 99, 99.9 and 99.99 */
extern const double percentile_ranks[PERCENTILES];

/* Jobs that ran at the same time, and make one result. */
struct fio_jobs {
	const struct fio_job **items;
	size_t count;
};

struct io_figures no_figures(void);

/*
 * Picks the jobs with the name and group of `like`, or all jobs if `like` is NULL. The caller frees
 * `items` with g_free().
 */
void fio_jobs_pick(const struct fio_output *output, const struct fio_job *like,
		   struct fio_jobs *jobs);

/* Sets the load, the figures, the streams or tenants, and fio's own CPU use. */
void fio_jobs_sum(const struct fio_jobs *jobs, struct result *result);

/* Sets the figures per I/O and per core from the cores that were busy. */
void result_set_cpu_cost(struct result *result, double cores, double iops);
