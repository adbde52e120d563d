/* SPDX-License-Identifier: MIT */
/* Combines the repeats of one load into one result. */
#pragma once

#include "bench/result.h"

/*
 * Appends the repeat with the median IOPS, chosen among the valid repeats if there are any. That
 * result also gets every repeat's rate and failed checks. It empties `repeats`, which must not be
 * empty.
 */
void repeats_fold(result_list *repeats, result_list *results);
