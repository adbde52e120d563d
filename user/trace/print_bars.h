/* SPDX-License-Identifier: MIT */
/* A histogram as text. */
#pragma once

#include <stdio.h>

#include "model/histogram.h"
#include "util/units.h"

/* A bucket's upper edge, or ">64s". */
struct figure format_bucket_edge(uint32_t bucket);

/* At most 32 lines: neighbouring buckets are joined, up to an octave per line. */
void bars_print(FILE *stream, const struct histogram *histogram);
