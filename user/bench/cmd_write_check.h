/* SPDX-License-Identifier: MIT */
/*
 * Whether `bench run` may overwrite a device. Its own writes change the device's token, so it
 * leaves a mark with its results, by which the same command resumes while the device is as the run
 * left it.
 */
#pragma once

#include "bench/plan.h"
#include "plan/write_check.h"
#include "util/watchdog.h"

struct bench_claim {
	struct bench_plan *plan;
	const char *token; /* as it was given; NULL if no device is to be written */
	struct candidate candidate;
	bool wipes, resumes;
};

/* How the device could be written to, or why it cannot. */
struct error bench_claim_offer(const struct bench_target *target);

/* In this order, and only with a token. The first lets the plan be made with its writes. */
int bench_write_check(struct bench_claim *claim, bool wipes, struct error *error);
/* Once the plan has found its directory. */
int bench_claim_check_token(struct bench_claim *claim, struct error *error);
/* Makes the last checks, and opens the device exclusively. */
int bench_claim_take(struct bench_claim *claim, struct error *error);

/* Once the directory exists. The watchdog leaves the mark when fio and we have ended, however we
 * end.
 */
int bench_claim_watch(const struct bench_claim *claim, struct watchdog *watchdog,
		      struct error *error);
