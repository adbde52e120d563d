// SPDX-License-Identifier: MIT
#include "util/table.h"

#include <assert.h>
#include <string.h>

void table_cell(struct table *table, const char *text)
{
	strings_add(&table->cells, text);
}

void table_left_column(struct table *table, const char *heading)
{
	assert(table->columns < TABLE_MAX_COLUMNS);
	table->columns++;
	table_cell(table, heading);
}

void table_right_column(struct table *table, const char *heading)
{
	table_left_column(table, heading);
	table->right_aligned[table->columns - 1] = true;
}

void table_right_columns(struct table *table, const char *const *headings)
{
	for (; *headings; headings++)
		table_right_column(table, *headings);
}

static void print_cells(const struct table *table, FILE *stream, size_t width)
{
	size_t widths[TABLE_MAX_COLUMNS] = { 0 }, total = 0;
	const char *gap;

	for (size_t i = 0; i < table->cells.count; i++) {
		size_t length = strlen(table->cells.items[i]),
		       *widest = &widths[i % table->columns];

		if (length > *widest) {
			total += length - *widest;
			*widest = length;
		}
	}
	gap = total + 2 * (table->columns - 1) <= width ? "  " : " ";

	for (size_t i = 0; i < table->cells.count; i++) {
		size_t column = i % table->columns;
		bool is_last = column == table->columns - 1;
		int field = (int)widths[column];

		if (!table->right_aligned[column])
			field = is_last ? 0 : -field;
		fprintf(stream, "%*s%s", field, table->cells.items[i], is_last ? "\n" : gap);
	}
}

void table_finish(struct table *table, FILE *stream, size_t width)
{
	if (table->columns)
		print_cells(table, stream, width);
	strings_free(&table->cells);
}
