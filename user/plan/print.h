/* SPDX-License-Identifier: MIT */
/* A plan, before or after it was applied. */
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

/* The steps that change anything, a line that counts them, and the notes. */
void plan_print(FILE *stream, const struct plan *plan, enum plan_showing showing, size_t columns);
/* "steps" and "findings" */
void plan_add_json(struct json document, const struct plan *plan);

/* Holds any path as a shell word. */
#define QUOTED_SIZE (4 * PATH_MAX + 8)

/* Quoted for a shell. */
void print_command(FILE *stream, const struct strings *command);
