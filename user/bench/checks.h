/* SPDX-License-Identifier: MIT */
/* The checks of a result's validity. docs/bench.md lists the checks and their thresholds. */
#pragma once

#include "bench/fio_figures.h"

enum check {
	CHECK_FIO_ERROR,
	CHECK_CLIENT_LOST,
	CHECK_FINISHED,
	CHECK_WRITTEN,
	CHECK_COUNTERS,
	CHECK_OTHER_IO,
	CHECK_RESYNC,
	CHECK_DEGRADED,
	CHECK_MIX,
	CHECK_DEPTH,
	CHECK_LITTLE,
	CHECK_CPU,
	CHECK_LINK,
	CHECK_HEAT,
	CHECK_TOGETHER,
	/* The checks from here on only inform: the result stays valid. */
	CHECK_STEADY,
	CHECK_OTHER_CPU,
	CHECK_SUBMITTER,
	CHECK_CACHE,
	CHECK_BLANK,
	CHECK_COUNT,
};

/* The checks of one result. */
struct checking {
	struct result *result;
	uint32_t traits; /* of its jobs */
	uint32_t exempt; /* a bit for each check that does not apply */
};

/*
 * `format` continues a sentence that begins with the result's name. Only the first failure of each
 * check is kept.
 */
void check_fail(struct checking *checking, enum check check, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void check_skip(struct checking *checking, enum check check, const char *reason);
/* The same, and from then on the check cannot fail. Only its first reason is kept. */
void check_exempt(struct checking *checking, enum check check, const char *reason);
bool check_applies(const struct checking *checking, enum check check);
/* Exempts from the checks that jobs with these traits may fail without a fault. */
void check_exempt_traits(struct checking *checking, uint32_t traits);

/*
 * Returns the static string for an id read from a file, or "unknown" for an id that only a later
 * release knows.
 */
const char *finding_id(const char *text);

/* What the checks of a result need to know of the whole output. */
struct fio_summary {
	const struct fio_output *output;
	const char *signal, *lost_client; /* fio's messages, or NULL */
	uint64_t last_group;		  /* of those that did I/O */
	double first_end_ms; /* the shortest runtime that a job was given; 0 if one had none */

	/* By whether the I/O was direct, and then for reads and writes. */
	double ios[2][2], counted_ios[2][2]; /* the latter ended before fio last read the disks */
	bool has_device, has_several_places;
	GHashTable *flows; /* from a job with a weight to the sums of those it shares with */
};

void fio_summary_init(struct fio_summary *summary, const struct fio_output *output);
void fio_summary_free(struct fio_summary *summary);

/* Runs the checks that need only fio's output, on a result that is valid until one fails. */
void check_jobs(struct checking *checking, const struct fio_jobs *jobs,
		const struct fio_summary *summary);
/* The checks of imported output that need the rest of it: the disks' counters and the other jobs.
 */
void check_import(struct checking *checking, const struct fio_jobs *jobs,
		  const struct fio_summary *summary);
/* `what` names the part of the mix, such as "reads". */
void check_share(struct checking *checking, const char *what, double share, double asked,
		 double tolerance);

#define MIX_TOLERANCE 0.01
/* With these, a flow's weights also count other I/Os, or are not all that sets a job's share. */
#define TRAITS_AGAINST_FLOW                                                                     \
	(TRAIT_SYNCS | TRAIT_VERIFY | TRAIT_RATE | TRAIT_REPLAY | TRAIT_BATCHES | TRAIT_TRIMS | \
	 TRAIT_OFFLOAD | TRAIT_LATENCY_TARGET | TRAIT_MERGING_ENGINE | TRAIT_UNTIMED_WORK)
#define FLOW_REASON "fio's flow weights also count syncs, verify reads and waits for a free slot"

/* Whether much of what fio had in flight was not at the drives, but on its way there or back. */
bool result_starves_drives(const struct result *result);
/* Whether fio's jobs had no CPU time to spare, so that the storage was not what held them back. */
bool result_is_submitter_bound(const struct result *result);
void check_submitter(struct checking *checking);
/* Lists the checks that need the node whose drives served the I/O. */
void check_not_watched(struct checking *checking);
