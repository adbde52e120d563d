/* SPDX-License-Identifier: MIT */
/* The conclusions of `accept` and `ladder`. `benchmarks` holds one run. */
#pragma once

#include "bench/run.h"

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
