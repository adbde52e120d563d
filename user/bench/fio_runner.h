/* SPDX-License-Identifier: MIT */
/* Runs fio and watches it: to prepare a target, to warm it up, and to measure. */
#pragma once

#include "bench/fio_process.h"
#include "bench/run.h"
#include "bench/watch.h"
#include "trace/tracer.h"

struct fio_runner {
	const struct host *host;
	const struct node *node;
	struct engine engine;
	struct tracer *tracer;	/* may be NULL */
	uint64_t written_bytes; /* by fio, so far */
	uint64_t budget_bytes;	/* the limit on written_bytes; 0 is no limit */
	uint64_t pending_bytes; /* by the fio that is running, as the device counts them */
	char fio_version[64];

	/* Sleeps at most until the CLOCK_MONOTONIC deadline. False asks for a stop. */
	bool (*wait)(void *context, uint64_t deadline_ns);
	void *context;
	bool is_stopped, is_over_budget;
};

/*
 * Each leaves fio's job file and output at `stem`, and returns 0 with `is_stopped` set if it was
 * cut short. The order's engine is the fio runner's.
 */

/* Writes the whole region `passes` times: 128 KiB at a time, in sequence, at depth 32. */
int fio_runner_write_all(struct fio_runner *runner, const struct bench_target *target,
			 uint64_t passes, const char *stem, struct error *error);
/* A few I/Os, to learn before any long wait whether the engine works here. */
int fio_runner_probe(struct fio_runner *runner, const struct bench_target *target, const char *stem,
		     struct error *error);
/*
 * Warms up for the order's runtime. Then continues for up to `settle_ns`, until the throughput has
 * been steady for one runtime.
 */
int fio_runner_ramp(struct fio_runner *runner, const struct job_order *order, uint64_t settle_ns,
		    const char *stem, double *ramp_s, struct error *error);
/* Fills a named result. It gets no figures if fio was stopped before it could report. */
int fio_runner_measure(struct fio_runner *runner, const struct job_order *order, const char *stem,
		       struct result *result, struct error *error);

/* What fio has written beyond the budget. */
uint64_t fio_runner_overrun_bytes(const struct fio_runner *runner);

/* For fio_runner.c. */
void result_add_stages(struct result *result, const struct snapshot *before,
		       const struct snapshot *after, const struct fio_runner *runner,
		       const struct bench_target *target);
