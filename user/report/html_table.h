/* SPDX-License-Identifier: MIT */
/* A table of the page. Where there is room, a row ends in a drawing of its percentiles. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "model/histogram.h"
#include "util/table.h"

/* Start it zeroed. Fill `table`, and call html_table_end_row() after each row of cells. */
struct html_table {
	struct table table;
	GArray *rows; /* NULL until the first row has ended */
};

/* `classes` is a literal. `histogram` may be NULL. */
void html_table_end_row(struct html_table *html_table, const char *classes,
			const struct histogram *histogram);
size_t html_table_row_count(const struct html_table *html_table);
/* Prints the table, unless it has no rows, and frees it. */
void html_table_finish(struct html_table *html_table, FILE *stream);
