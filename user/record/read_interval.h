/* SPDX-License-Identifier: MIT */
/* The counts of a recording's line, as docs/json.md has them. */
#pragma once

#include "model/window.h"
#include "util/field.h"

/* Counts what a later release wrote and this release does not know. */
struct unknowns {
	uint64_t rows; /* with an unknown stage, op or kind of event */
	uint64_t lost; /* I/O that was not measured, for an unknown reason */
};

/* Fills the window's empty snapshot, and adds the groups and stages that the line shows. */
void interval_json_read(const struct field *line, struct window *window, struct unknowns *unknowns);
/* Only its time and its length. */
void interval_json_read_span(const struct field *line, struct snapshot *interval);
