/* SPDX-License-Identifier: MIT */
/* The checks of a result's validity. docs/bench.md lists the checks and their thresholds. */
#pragma once

#include "bench/fio_figures.h"

enum check {
	CHECK_FIO_ERROR,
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
};

/*
 * `format` continues a sentence that begins with the result's name. Only the first failure of each
 * check is kept.
 */
void check_fail(struct checking *checking, enum check check, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void check_skip(struct checking *checking, enum check check, const char *reason);

/*
 * Returns the static string for an id read from a file, or "unknown" for an id that only a later
 * release knows.
 */
const char *finding_id(const char *text);

/*
 * Runs the checks that need only fio's output, and sets whether the result is finished and valid.
 */
void check_jobs(struct checking *checking, const struct fio_jobs *jobs,
		const struct strings *messages);
/* `what` names the part of the mix, such as "reads". */
void check_share(struct checking *checking, const char *what, double share, double asked,
		 double tolerance);

#define MIX_TOLERANCE 0.01

/* Whether much of what fio had in flight was not at the drives, but on its way there or back. */
bool result_starves_drives(const struct result *result);
/* Whether fio's jobs had no CPU time to spare, so that the storage was not what held them back. */
bool result_is_submitter_bound(const struct result *result);
void check_submitter(struct checking *checking);
