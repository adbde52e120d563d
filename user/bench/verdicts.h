/* SPDX-License-Identifier: MIT */
/* The conclusions of `accept` and `ladder`. `benchmarks` holds one run. */
#pragma once

#include "bench/run.h"

#define LEAST_SHARE_OF_PEERS 0.8

/* Adds a finding for each drive that is well behind its peers under the same load. */
void verdict_on_drives(struct benchmarks *benchmarks);
/* Sets the run's ladder. Call it after verdict_on_drives(). */
void verdict_on_ladder(struct benchmarks *benchmarks);

/* Returns a limit's name for people, such as "the file system" for "filesystem". */
const char *limit_words(const char *limit);

/* The best of its repeats: interference can make a drive look slower, but not faster. */
double result_best_iops(const struct result *result);
/* Whether the result read a device that was mostly never written. False for NULL. */
bool result_read_blanks(const struct result *result);
/* The drive that it read alone, or NULL. */
const struct run_drive *result_drive(const struct run *run, const struct result *result);
/* Whether something other than the drive accounts for its rate. */
bool result_has_other_bottleneck(const struct result *result);
