/* SPDX-License-Identifier: MIT */
/* The part of redundancy_assess() that is about spares, syncs, and why nothing rebuilds. */
#pragma once

#include "model/arrays.h"

/* The array's condition must be set. */
void rebuild_state_assess(const struct md_arrays *arrays, struct md_array *array);
