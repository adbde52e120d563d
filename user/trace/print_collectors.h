/* SPDX-License-Identifier: MIT */
/* The parts of a text report that are not latency tables. Each prints nothing if it has nothing. */
#pragma once

#include <stdio.h>

#include "model/window.h"

int mirrors_print(FILE *stream, const struct snapshot *snapshot);
void cpu_cost_print(FILE *stream, const struct snapshot *snapshot);

void down_drives_print(FILE *stream, const struct node *node);

/* Stuck I/O, errors and losses. They come from every row, so that folding hides no failing drive.
 */
int troubles_print(FILE *stream, const struct snapshot *snapshot, const struct node *node);
