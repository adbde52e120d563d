/* SPDX-License-Identifier: MIT */
/* The findings on an array's condition, which `diagnose`, `audit` and `top` share. */
#pragma once

#include "model/finding.h"
#include "sys/arrays.h"

#define ARRAY_DEGRADED "array-degraded"
#define ARRAY_BAD_BLOCKS "array-bad-blocks"
#define ARRAY_AT_RISK "array-at-risk"

void array_findings_add(struct findings *findings, const struct md_arrays *arrays,
			const struct md_array *array);
/* If the drive has an array's last copy of some data, adds a warning to the finding's remedy. */
void finding_guard_last_copy(struct finding *finding, const struct md_arrays *arrays,
			     const struct disk *drive);
