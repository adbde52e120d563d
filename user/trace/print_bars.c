// SPDX-License-Identifier: MIT
#include "trace/print_bars.h"

#include <string.h>

#include "util/table.h"

#define BAR_WIDTH 40
#define PREFERRED_LINES 20

struct figure format_bucket_edge(uint32_t bucket)
{
	if (bucket >= BUCKET_OVERFLOW)
		return (struct figure){ ">64s" };
	return format_ns((double)bucket_upper_ns(bucket));
}

/* Line n ends with bucket n * step, so lines end on octaves and overflow has its own. */
static uint32_t line_of(uint32_t bucket, uint32_t step)
{
	return (bucket + step - 1) / step;
}

static void add_line(struct table *table, uint32_t last_bucket, uint64_t count, uint64_t tallest,
		     double cumulative_share)
{
	size_t length = (size_t)((double)count / (double)tallest * BAR_WIDTH);
	char text[BAR_WIDTH + 2] = "|";

	/* A single slow I/O must stay visible beside a million quick ones. */
	memset(text + 1, length ? '#' : '.', length ? length : count > 0);
	table_cell(table, format_bucket_edge(last_bucket).text);
	table_cell(table, format_count(count).text);
	table_cell(table, format_share(cumulative_share).text);
	table_cell(table, text);
}

void bars_print(FILE *stream, const struct histogram *histogram)
{
	uint64_t lines[BUCKET_COUNT] = { 0 }, total = histogram_count(histogram), tallest = 0,
		 seen = 0;
	struct table table = { 0 };
	uint32_t first, last, step = 1;

	if (!total)
		return;
	first = histogram_rank_bucket(histogram, 0, 1);
	last = histogram_rank_bucket(histogram, 1, 1);
	while (step < BUCKETS_PER_OCTAVE &&
	       line_of(last, step) - line_of(first, step) >= PREFERRED_LINES)
		step *= 2;
	for (uint32_t i = first; i <= last; i++) {
		uint64_t *line = &lines[line_of(i, step)];

		*line += histogram->buckets[i];
		tallest = *line > tallest ? *line : tallest;
	}

	table_right_column(&table, "   UP TO");
	table_right_column(&table, "COUNT");
	table_right_column(&table, "SO FAR");
	table_left_column(&table, "|");
	for (uint32_t line = line_of(first, step); line <= line_of(last, step); line++) {
		seen += lines[line];
		add_line(&table, line * step, lines[line], tallest, (double)seen / (double)total);
	}
	table_finish(&table, stream, SIZE_MAX);
}
