/* SPDX-License-Identifier: MIT */
/* An array's condition in sentences, for findings and for `array status`. Each may be empty. */
#pragma once

#include "checks/wording.h"
#include "sys/arrays.h"

/* "A rebuild is 25.0% done: 2 min to go at 9.77M/s." */
struct phrase array_sync_phrase(const struct md_array *array);
/* Members that have failed, vanished, cannot be reached or are being rebuilt. */
struct phrase array_members_phrase(const struct md_arrays *arrays, const struct md_array *array);
struct phrase array_bad_blocks_phrase(const struct md_arrays *arrays, const struct md_array *array);
/* Why the array is at risk, apart from bad blocks. */
struct phrase array_weakness_phrase(const struct md_array *array);
/* How many failures the array survives, or which members it cannot lose. */
struct phrase array_tolerance_phrase(const struct md_array *array);

/* Why a degraded array is not rebuilding, where array_sync_phrase() does not say it. */
struct phrase array_no_rebuild_phrase(const struct md_array *array);
struct phrase array_degraded_remedy(const struct md_arrays *arrays, const struct md_array *array);
struct phrase array_bad_blocks_remedy(const struct md_array *array);
struct phrase array_weakness_remedy(const struct md_array *array);
