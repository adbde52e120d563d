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

/* All of its jobs. The caller frees `items` with g_free(). */
struct fio_jobs fio_jobs_of(const struct fio_output *output);

enum job_key {
	JOB_NAME, /* and group */
	JOB_FLOW, /* likewise */
	JOB_CLIENT,
};

/* Returns a `struct fio_jobs` for each value of the key, in the order of their first jobs. */
GPtrArray *fio_jobs_split(const struct fio_jobs *jobs, enum job_key by);
/* The traits that any of them has. */
uint32_t fio_jobs_traits(const struct fio_jobs *jobs);
/* The sum of their weights. */
double fio_jobs_flow(const struct fio_jobs *jobs);

/* Sets the load, the figures, the streams or tenants, the clients, and fio's own CPU use. */
void fio_jobs_sum(const struct fio_jobs *jobs, struct result *result);

/* Sets the figures per I/O and per core from the cores that were busy. */
void result_set_cpu_cost(struct result *result, double cores, double iops);
