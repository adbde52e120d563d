/* SPDX-License-Identifier: MIT */
/* Prints a plan, before or after it was applied. */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "plan/plan.h"
#include "util/json_output.h"

enum plan_showing {
	SHOW_PLANNED,
	SHOW_APPLIED,
	SHOW_REVERTED, /* the steps are a journal's */
};

/* Prints the steps that change anything, a line that counts them, and the notes. */
void plan_print(FILE *stream, const struct plan *plan, enum plan_showing showing, size_t columns);
/* Adds "changed", "steps" and "findings". */
void plan_add_json(struct json document, const struct plan *plan, enum plan_showing showing);

/* Enough for any path, quoted as a shell word. */
#define QUOTED_SIZE (4 * PATH_MAX + 8)

/* Prints the command, quoted for a shell. */
void print_command(FILE *stream, const struct strings *command);
