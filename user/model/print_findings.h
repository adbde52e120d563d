/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdio.h>

#include "model/finding.h"
#include "util/json_output.h"

/* `first` begins the first line; the others are indented. */
void print_wrapped(FILE *stream, const char *first, const char *text, size_t columns);

/* Each after an empty line. Sentences are wrapped; commands never are. */
void findings_print(FILE *stream, const struct findings *findings, size_t columns);
