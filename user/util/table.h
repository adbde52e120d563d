/* SPDX-License-Identifier: MIT */
/* Text tables whose columns are as wide as their cells. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "util/text.h"

#define TABLE_MAX_COLUMNS 24

/* All zeros is an empty table. Give the columns, then the cells row by row. */
struct table {
	struct strings cells;
	size_t columns;
	bool right_aligned[TABLE_MAX_COLUMNS];
};

void table_left_column(struct table *table, const char *heading);
void table_right_column(struct table *table, const char *heading);
/* `headings` ends with NULL. */
void table_right_columns(struct table *table, const char *const *headings);
void table_cell(struct table *table, const char *text);

/* Prints and frees it. Columns move closer together if that helps them fit in `width`. */
void table_finish(struct table *table, FILE *stream, size_t width);
