/* SPDX-License-Identifier: MIT */
/*
 * Decides whether `bench run` may overwrite a device. The run's own writes change the device's
 * token, so it leaves a mark file with its results. The mark lets the same command resume, as long
 * as nothing else has changed the device.
 */
#pragma once

#include "bench/plan.h"
#include "plan/write_check.h"
#include "util/watchdog.h"

#define TOKEN_PURPOSE "bench run"

struct bench_claim {
	struct bench_plan *plan;
	const char *token; /* as it was given; NULL if no device is to be written */
	struct candidate candidate;
	bool wipes, resumes;
};

/* Returns the options that would allow writing to the device, or why it cannot be written. */
struct error bench_claim_offer(const char *path);
/* Refuses data that may not be overwritten, and then a token other than `token`. */
int bench_check_contents_and_token(const struct candidate *candidate, const struct token *token,
				   const char *given, struct error *error);

/*
 * Call the next three in this order, and only with a token. The first allows the plan to include
 * writes.
 */
int bench_write_check(struct bench_claim *claim, bool wipes, struct error *error);
/* Call it once the plan has found its directory. */
int bench_claim_check_token(struct bench_claim *claim, struct error *error);
/* Makes the last checks, and opens the device exclusively. */
int bench_claim_take(struct bench_claim *claim, struct error *error);

/*
 * Call it once the directory exists. The watchdog writes the mark after fio and nvmescope have
 * ended, even if they were killed.
 */
int bench_claim_watch(const struct bench_claim *claim, struct watchdog *watchdog,
		      struct error *error);
