/* SPDX-License-Identifier: MIT */
/* A whole run: its plan, its folder of results, and going through with it. */
#pragma once

#include "base/file.h"
#include "bench/rig.h"

#define UNSET UINT64_MAX
#define MAX_JOB_COUNTS 16
#define PRECONDITION_PASSES 2

enum campaign_kind {
	CAMPAIGN_RUN,
	CAMPAIGN_ACCEPT,
	CAMPAIGN_LADDER,
};

/* What the user has chosen. Each UNSET takes its value from the workload, the kind or `is_quick`.
 */
struct wishes {
	enum campaign_kind kind;
	bool is_quick, skips_preconditioning;
	uint64_t runtime_ns, ramp_ns, settle_ns, repeats;
	uint64_t job_counts[MAX_JOB_COUNTS]; /* rising; only a ladder has several */
	size_t job_count_count;
	uint64_t size_bytes; /* 0 unless it was given */
	double size_share;   /* of the free space, or of the device; likewise */
};

/* One result to come. */
struct stint {
	struct job_order order;
	struct testbed *target;
	const char *rung; /* empty in a plain run */
	uint64_t ramp_ns, settle_ns, repeats;
	result_list done; /* its repeats so far */
	bool is_over;
};

/* What is left to do. */
struct outlook {
	size_t stints, stints_over, preconditionings;
	uint64_t fill_bytes, precondition_bytes;
	double timed_s, settle_s;
	double writing_s, most_timed_bytes; /* of the timed runs; the latter is NAN without links */
	double write_bytes_per_s;	    /* measured, or else assumed */
	double seconds;			    /* without any settling */
};

struct campaign {
	struct wishes wishes;
	struct inventory inventory;
	workload_list workloads;
	struct testbed target;
	struct testbed *parts; /* its drives and its array, for `accept` and `ladder` */
	size_t part_count;
	LIST_OF(struct stint) stints;
	struct benchmarks benchmarks; /* one run */
	struct rig rig;

	struct path folder;
	int lock; /* of the folder, or -1 */
	uint64_t saved_ns;

	/* Where it stands. */
	size_t place; /* of the stint, from 1 */
	char activity[640];
	uint64_t activity_ns;	/* when that began */
	uint64_t writing_bytes; /* that a fill or preconditioning under way is to write */
	double activity_s;	/* that a timed run under way is to take */
	double write_bytes_per_s, overhead_s;
	bool is_filled;
	const char *conditioned; /* the category that the target was last preconditioned for */
};

/* Reads the machine. Call campaign_free() whatever the result. */
int campaign_begin(struct campaign *campaign, const struct wishes *wishes, struct error *error);
void campaign_free(struct campaign *campaign);
struct run *campaign_run(const struct campaign *campaign);

/* With the workloads, the target and the rig's engine set. It writes nothing. */
int campaign_plan(struct campaign *campaign, uint32_t stages, struct error *error);
/* Its last part. `stages` are those to be traced, which bear on the results. */
int campaign_review(struct campaign *campaign, uint32_t stages, struct error *error);
struct outlook campaign_outlook(const struct campaign *campaign);
bool campaign_preconditions(const struct campaign *campaign);
/* Stints that are compared with each other take turns, so that a bad moment cannot hit all of one's
 * repeats. */
bool campaign_takes_turns(const struct campaign *campaign);

/*
 * Finds the folder, and what an earlier attempt at the same plan has finished there. Without
 * `wanted` it is such an attempt's in the working folder, or a new one. It writes nothing.
 */
int campaign_find_folder(struct campaign *campaign, const char *wanted, struct error *error);
int campaign_make_folder(struct campaign *campaign, struct error *error);
/* Of a repeat's files; they differ in their endings. */
struct path campaign_stem(const struct campaign *campaign, const struct stint *stint,
			  size_t repeat);
int campaign_save_repeat(const struct campaign *campaign, const struct stint *stint,
			 struct error *error);
int campaign_save(struct campaign *campaign, struct error *error);

/* To its end, or until the rig is stopped. Whatever the result, the finished stints are results. */
int campaign_go(struct campaign *campaign, struct error *error);
