/* SPDX-License-Identifier: MIT */
/* Several measurements of one load as one result. */
#pragma once

#include "bench/result.h"

/*
 * Appends the one with the median IOPS, of the valid ones if there are any, with every repeat's
 * rate and every repeat's reasons to be invalid. It empties `repeats`, which must not be empty.
 */
int repeats_fold(result_list *repeats, result_list *results);
