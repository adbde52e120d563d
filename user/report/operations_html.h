/* SPDX-License-Identifier: MIT */
/* The section of a recording's page on slow operations: their causes, and the worst as waterfalls.
 */
#pragma once

#include <stdio.h>

#include "why/saved.h"

/* Prints nothing if operations were not traced. */
void operations_print_html(FILE *stream, const struct operation_log *log, uint64_t span_ns);
/* The same for the files of `why`, as an article. It prints nothing if there are none. */
void saved_operations_print_html(FILE *stream, const struct saved_operations *saved);
