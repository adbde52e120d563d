// SPDX-License-Identifier: MIT
#include "report/html_table.h"

#include <glib.h>

#include "report/html.h"
#include "report/svg.h"

#define MAX_COLUMNS_WITH_SPREAD 12 /* a wider table has no room for the drawing */
#define SPREAD_WIDTH 240
#define SPREAD_MARGIN 18
#define MAX_TICKS 5
#define MIN_RATIO 10

enum point {
	AT_P50,
	AT_P99,
	AT_P999,
	POINTS
};

struct html_table_row {
	const char *classes;
	double points_ns[POINTS]; /* 0 without samples */
};

struct axis {
	struct range range;
	double ticks[MAX_TICKS];
	size_t tick_count;
};

void html_table_end_row(struct html_table *html_table, const char *classes,
			const struct histogram *histogram)
{
	static const uint32_t thousandths[POINTS] = { 500, 990, 999 };
	struct html_table_row row = { .classes = classes };

	for (enum point i = 0; i < POINTS && histogram && histogram_count(histogram); i++)
		row.points_ns[i] = (double)histogram_quantile_ns(histogram, thousandths[i], 1000);
	if (!html_table->rows)
		html_table->rows = g_array_new(false, false, sizeof(row));
	g_array_append_val(html_table->rows, row);
}

size_t html_table_row_count(const struct html_table *html_table)
{
	return html_table->rows ? html_table->rows->len : 0;
}

static double x_of(const struct axis *axis, double ns)
{
	return SPREAD_MARGIN + range_share(axis->range, ns) * (SPREAD_WIDTH - 2 * SPREAD_MARGIN);
}

static void print_axis(FILE *stream, const struct axis *axis)
{
	fprintf(stream, "<th><svg width=\"%d\" height=\"28\">", SPREAD_WIDTH);
	svg_text(stream, SPREAD_WIDTH / 2.0 - 44, 10, "key s0 mid", "p50");
	svg_text(stream, SPREAD_WIDTH / 2.0, 10, "key s1 mid", "p99");
	svg_text(stream, SPREAD_WIDTH / 2.0 + 48, 10, "key s2 mid", "p99.9");
	for (size_t i = 0; i < axis->tick_count; i++)
		svg_text(stream, x_of(axis, axis->ticks[i]), 25, "mid",
			 round_figure(format_ns(axis->ticks[i])).text);
	fputs("</svg></th>", stream);
}

static void print_spread(FILE *stream, const struct axis *axis, const double *points_ns)
{
	fprintf(stream, "<td><svg width=\"%d\" height=\"18\"><path class=\"rule\" d=\"",
		SPREAD_WIDTH);
	for (size_t i = 0; i < axis->tick_count; i++)
		fprintf(stream, "M%.1f 0v18", x_of(axis, axis->ticks[i]));
	fputs("\"/>", stream);
	if (points_ns[AT_P50] > 0) {
		fprintf(stream, "<path class=\"whisker s5\" d=\"M%.1f 9H%.1f\"/>",
			x_of(axis, points_ns[AT_P50]), x_of(axis, points_ns[AT_P999]));
		for (int i = POINTS - 1; i >= 0; i--)
			fprintf(stream, "<circle class=\"dot s%d\" cx=\"%.1f\" cy=\"9\" r=\"%d\"/>",
				i, x_of(axis, points_ns[i]), 3 + i);
	}
	fputs("</svg></td>", stream);
}

static void print_cells(FILE *stream, const struct table *table, size_t line)
{
	const char *tag = line ? "td" : "th";

	for (size_t column = 0; column < table->columns; column++) {
		fprintf(stream, "<%s%s>", tag, table->right_aligned[column] ? "" : " class=\"l\"");
		html_text(stream, table->cells.items[line * table->columns + column]);
		fprintf(stream, "</%s>", tag);
	}
}

static void print_table(FILE *stream, const struct html_table *html_table)
{
	const struct html_table_row *rows =
		&g_array_index(html_table->rows, struct html_table_row, 0);
	struct axis axis = { .range = EMPTY_RANGE };
	bool has_spreads;

	for (size_t i = 0; i < html_table->rows->len; i++)
		for (enum point point = 0; point < POINTS; point++)
			if (rows[i].points_ns[point] > 0)
				range_widen(&axis.range, rows[i].points_ns[point]);
	has_spreads =
		axis.range.highest > 0 && html_table->table.columns <= MAX_COLUMNS_WITH_SPREAD;
	axis.range = range_at_least(axis.range, MIN_RATIO);
	axis.tick_count = range_ticks(axis.range, axis.ticks, MAX_TICKS);

	fputs("<div class=\"scroll\"><table>\n<tr>", stream);
	print_cells(stream, &html_table->table, 0);
	if (has_spreads)
		print_axis(stream, &axis);
	for (size_t i = 0; i < html_table->rows->len; i++) {
		fprintf(stream, "</tr>\n<tr class=\"%s\">", rows[i].classes);
		print_cells(stream, &html_table->table, i + 1);
		if (has_spreads)
			print_spread(stream, &axis, rows[i].points_ns);
	}
	fputs("</tr>\n</table></div>\n", stream);
}

void html_table_finish(struct html_table *html_table, FILE *stream)
{
	if (html_table->rows) {
		print_table(stream, html_table);
		g_array_unref(html_table->rows);
	}
	strings_free(&html_table->table.cells);
}
