/* SPDX-License-Identifier: MIT */
/* A plan as a bash script that needs no nvmescope. */
#pragma once

#include <stdio.h>

#include "plan/plan.h"

/*
 * For plans that make directories, files and lines, and run commands. The script finds each drive
 * by its identity, makes the executor's checks, and changes nothing unless it is given the token.
 */
void script_print(FILE *stream, const struct plan *plan, const struct token *token);
