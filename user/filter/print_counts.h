/* SPDX-License-Identifier: MIT */
/* The filter's counters, as `status` and `replay` show them. */
#pragma once

#include <stdio.h>

#include "filter/counts.h"
#include "util/json_output.h"

/* Lists at most `top` refused sources. */
void filter_counts_print(FILE *stream, const struct filter_counts *counts, size_t top);
void filter_counts_add(struct json document, const struct filter_counts *counts, size_t top);
