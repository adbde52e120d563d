/* SPDX-License-Identifier: MIT */
/* The parts of a text report other than the latency tables. Each prints nothing without data. */
#pragma once

#include <stdio.h>

#include "model/window.h"

void mirrors_print(FILE *stream, const struct snapshot *snapshot);
void cpu_cost_print(FILE *stream, const struct snapshot *snapshot);

void down_drives_print(FILE *stream, const struct node *node);

/*
 * Prints stuck I/O, errors and lost I/O. It reads every row, so a shortened table hides no failing
 * drive.
 */
void troubles_print(FILE *stream, const struct snapshot *snapshot, const struct node *node);
