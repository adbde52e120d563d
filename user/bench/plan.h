/* SPDX-License-Identifier: MIT */
/* A whole run: its plan, its directory of results, and its execution. */
#pragma once

#include "bench/fio_runner.h"
#include "util/file.h"

#define UNSET UINT64_MAX
#define MAX_JOB_COUNTS 16
#define PRECONDITION_PASSES 2

enum bench_plan_kind {
	BENCH_PLAN_RUN,
	BENCH_PLAN_ACCEPT,
	BENCH_PLAN_LADDER,
};

/* The user's choices. The workload, the kind or `is_quick` decides a value that is UNSET. */
struct bench_request {
	enum bench_plan_kind kind;
	bool is_quick, skips_preconditioning;
	uint64_t runtime_ns, ramp_ns, settle_ns, repeats;
	uint64_t job_counts[MAX_JOB_COUNTS]; /* rising; only a ladder has several */
	size_t job_count_count;
	uint64_t size_bytes; /* 0 unless it was given */
	double size_share;   /* of the free space, or of the device; likewise */
};

/* One planned measurement, with its repeats. */
struct bench_case {
	struct job_order order;
	struct bench_target *target;
	const char *rung; /* empty in a plain run */
	uint64_t ramp_ns, settle_ns, repeats;
	result_list done; /* its repeats so far */
	bool is_over;
};

/* An estimate of the work that is left. */
struct bench_estimate {
	size_t cases, cases_over, preconditionings;
	uint64_t fill_bytes, precondition_bytes;
	double timed_s, settle_s;
	double writing_s, most_timed_bytes; /* of the timed runs; the latter is NAN without links */
	double write_bytes_per_s;	    /* measured, or else assumed */
	double seconds;			    /* without any settling */
};

struct bench_plan {
	struct bench_request request;
	struct host host;
	struct node node;
	workload_list workloads;
	struct bench_target target;
	struct bench_target *parts; /* its drives and its array, for `accept` and `ladder` */
	size_t part_count;
	LIST_OF(struct bench_case) cases;
	struct benchmarks benchmarks; /* one run */
	struct fio_runner runner;

	struct path dir;
	int lock; /* of the directory, or -1 */
	uint64_t saved_ns;

	/* Progress. */
	size_t place; /* of the case, from 1 */
	char activity[640];
	uint64_t activity_ns;	/* when that began */
	uint64_t writing_bytes; /* that a fill or preconditioning under way is to write */
	double activity_s;	/* that a timed run under way is to take */
	double write_bytes_per_s, overhead_s;
	bool is_filled;
	const char *conditioned; /* the category that the target was last preconditioned for */
};

/* Reads the machine. Call bench_plan_free() whatever the result. */
int bench_plan_begin(struct bench_plan *plan, const struct bench_request *request,
		     struct error *error);
void bench_plan_free(struct bench_plan *plan);
struct run *bench_plan_run(const struct bench_plan *plan);

/* Set the workloads, the target and the fio runner's engine first. Writes nothing. */
int bench_plan_make(struct bench_plan *plan, uint32_t stages, struct error *error);
/* The last step of bench_plan_make(). `stages` will be traced, which affects the results. */
int bench_plan_check(struct bench_plan *plan, uint32_t stages, struct error *error);
struct bench_estimate bench_plan_estimate(const struct bench_plan *plan);
bool bench_plan_preconditions(const struct bench_plan *plan);
/* Cases that will be compared take turns, so that a disturbance cannot hit all repeats of one. */
bool bench_plan_takes_turns(const struct bench_plan *plan);

/*
 * Finds the directory, and what an earlier attempt at the same plan has finished there. If `wanted`
 * is NULL, looks for such an attempt in the working directory, or else picks a new name. Writes
 * nothing.
 */
int bench_plan_find_dir(struct bench_plan *plan, const char *wanted, struct error *error);
int bench_plan_make_dir(struct bench_plan *plan, struct error *error);
/* The path of a repeat's files, without their extensions. */
struct path bench_plan_stem(const struct bench_plan *plan, const struct bench_case *bench_case,
			    size_t repeat);
int bench_plan_save_repeat(const struct bench_plan *plan, const struct bench_case *bench_case,
			   struct error *error);
int bench_plan_save(struct bench_plan *plan, struct error *error);

/* Runs to the end, or until the fio runner is stopped. Finished cases are kept after an error. */
int bench_plan_execute(struct bench_plan *plan, struct error *error);
