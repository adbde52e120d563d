/* SPDX-License-Identifier: MIT */
/* Results, and the runs that they come from: where, on what, and how prepared. */
#pragma once

#include "bench/result.h"

/* The version of what `bench` stores and `report --json` prints. Fields may be added to it. */
#define BENCH_FORMAT 1
#define BENCH_FORMAT_KEY "bench_format"

struct run_drive {
	char device[32], model[164], serial[84], firmware[36];
	char link[32], best_link[32];
	uint64_t size_bytes;
	double lifetime_bytes_before, lifetime_bytes_after;
	double used_percent_before, used_percent_after;
};

struct run_array {
	char name[32], level[24], consistency_policy[16];
	uint64_t size_bytes, slots, chunk_bytes, near_copies, far_copies;
};

struct run_filesystem {
	char type[32], options[512];
	uint64_t block_bytes, allocation_groups, log_bytes, stripe_unit_bytes, stripe_width_bytes;
};

struct run_setting {
	char name[64], value[512];
};

struct preparation {
	uint64_t region_bytes,
		capacity_bytes; /* the file or device range, and its file system or device */
	uint64_t fill_bytes, precondition_bytes, preconditionings, test_bytes;
	double covered_share; /* of the capacity, by preconditioning */
};

/* The result of a ladder's highest layer at one job count. */
struct ladder_step {
	uint64_t jobs;
	double iops, share_of_ideal;
	char limit[16], evidence[768];
};

struct ladder {
	char limit[16]; /* "submitter", "md", "filesystem", "drives", "unknown", or empty */
	char subject[256], evidence[1536];
	double one_drive_iops, ideal_iops;
	LIST_OF(struct ladder_step) steps;
};

struct run {
	char kind[16]; /* "run", "accept", "ladder", or "fio" for imported fio output */
	char source[512], time[32], plan[32];
	char nvmescope_version[32], fio_version[64];
	char hostname[128], kernel[128], target[256], stages[64];
	uint64_t cpu_count, planned_results;
	bool is_finished;
	LIST_OF(struct run_drive) drives;
	LIST_OF(struct run_array) arrays;
	struct run_filesystem filesystem;
	LIST_OF(struct run_setting) tuning;
	struct preparation preparation;
	struct ladder ladder;
	struct findings findings; /* about its drives; each result has its own findings */
	struct strings notes;
};

/* A zeroed struct is empty. */
struct benchmarks {
	LIST_OF(struct run) runs;
	result_list results;
};

/* Whether a result is invalid, a run is unfinished, or a drive is blamed. */
bool benchmarks_have_problem(const struct benchmarks *benchmarks);
/* Sets each result's ratio to the same load on one drive, where there is such a result. */
void benchmarks_relate_to_one_drive(struct benchmarks *benchmarks);
void benchmarks_free(struct benchmarks *benchmarks);

struct result_label {
	char text[512];
};

/* Returns the result's name, with its target and the job count where a run has that name more than
 * once. */
struct result_label result_label(const struct result *result);

/* Returns whether two loads ask for the same I/O. The engine is ignored. */
bool loads_are_alike(const struct load *a, const struct load *b);
