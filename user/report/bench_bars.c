// SPDX-License-Identifier: MIT
/* The charts that have a row for each result. */
#include <math.h>
#include <string.h>

#include "report/bench_charts.h"
#include "report/svg.h"

#define ROW_HEIGHT 15
#define GROUP_HEIGHT 20
#define TOP 18
#define LABEL_WIDTH 170
#define LABEL_LETTERS 28
#define VALUE_WIDTH 110
#define KEY_WIDTH 64
#define MAX_TICKS 12

static bool begins_group(const struct result *result, const struct result *previous)
{
	return result->category[0] && !result->rung[0] &&
	       (!previous || strcmp(previous->category, result->category) != 0);
}

/*
 * Returns the y of the row's middle. A long name keeps its end, which is where names differ. With a
 * NULL stream, it only advances `y`.
 */
static double begin_row(FILE *stream, const struct listed_result *item,
			const struct result **previous, double *y)
{
	const char *label = item->label.text;
	char shortened[4 * LABEL_LETTERS] = "";

	if (begins_group(item->result, *previous)) {
		*y += GROUP_HEIGHT;
		if (stream)
			svg_text(stream, LABEL_WIDTH - 6, *y - 4, "group end",
				 item->result->category);
	}
	*previous = item->result;
	*y += ROW_HEIGHT;
	if (strlen(label) > LABEL_LETTERS) {
		label += strlen(label) - LABEL_LETTERS + 2;
		while ((*label & 0xc0) == 0x80)
			label++;
		WRITE(shortened, "...");
	}
	WRITE(shortened, "%s", label);
	if (stream)
		svg_text(stream, LABEL_WIDTH - 6, *y - 4,
			 item->result->is_valid ? "end" : "end blamed", shortened);
	return *y - ROW_HEIGHT / 2.0;
}

static double length_of(const struct bar_chart *chart, const struct result *result, double parts[2])
{
	parts[0] = NAN;
	parts[1] = 0;
	chart->measure(result, parts);
	return parts[0] >= 0 && parts[1] >= 0 && isfinite(parts[0] + parts[1]) ? parts[0] + parts[1]
									       : NAN;
}

bool bar_chart_has_rows(const struct bar_chart *chart, const struct result_set *set)
{
	double parts[2];

	for (size_t i = 0; i < set->count; i++)
		if (length_of(chart, set->items[i].result, parts) > 0)
			return true;
	return false;
}

static void draw_bar(FILE *stream, const struct bar_chart *chart, const struct listed_result *item,
		     double middle, double longest)
{
	static const char *const fills[] = { "dot s0", "dot s1" };
	double parts[2], length = length_of(chart, item->result, parts), x = LABEL_WIDTH;
	double scale = (HALF_WIDTH - LABEL_WIDTH - VALUE_WIDTH) / fmax(longest, length);
	char text[64] = "";

	for (int i = 0; i < 2; i++) {
		char tip[600] = "";

		if (parts[i] <= 0)
			continue;
		WRITE(tip, "%s: %s %s", item->label.text, chart->format(parts[i]).text,
		      chart->keys[i] ? chart->keys[i] : "");
		svg_rect(stream, (struct box){ x, middle - 5, fmax(0.5, parts[i] * scale), 10 },
			 item->result->is_valid ? fills[i] : "void", tip);
		x += parts[i] * scale;
	}
	WRITE(text, "%s%s", chart->format(length).text, item->result->is_valid ? "" : " invalid");
	svg_text(stream, x + 5, middle + 3.5, item->result->is_valid ? "" : "blamed", text);
}

/*
 * Invalid results do not set the scale: reads of an unwritten file are so fast that all other bars
 * would vanish.
 */
void chart_bars(FILE *stream, const struct bar_chart *chart, const struct result_set *set)
{
	double parts[2], longest[2] = { 0 }, y = TOP;
	const struct result *previous = NULL;

	for (size_t i = 0; i < set->count; i++) {
		const struct result *result = set->items[i].result;
		double length = length_of(chart, result, parts);

		if (isnan(length))
			continue;
		longest[result->is_valid] = fmax(longest[result->is_valid], length);
		begin_row(NULL, &set->items[i], &previous, &y);
	}
	svg_begin(stream, HALF_WIDTH, y + 4, chart->caption);
	for (int i = 0; i < 2 && chart->keys[0]; i++)
		svg_text(stream, LABEL_WIDTH + i * 2 * KEY_WIDTH, 12, i ? "key s1" : "key s0",
			 chart->keys[i]);
	y = TOP;
	previous = NULL;
	for (size_t i = 0; i < set->count; i++)
		if (!isnan(length_of(chart, set->items[i].result, parts)))
			draw_bar(stream, chart, &set->items[i],
				 begin_row(stream, &set->items[i], &previous, &y),
				 longest[longest[1] > 0]);
	svg_end(stream);
}

#define TAIL_POINTS 5

static const char *const tail_names[TAIL_POINTS] = { "p50", "p99", "p99.9", "p99.99", "max" };

static double tail_ns(const struct result *result, int point)
{
	static const enum percentile ranks[] = { P50, P99, P999, P9999 };
	const struct io_figures *total = &result->io[IO_TOTAL];
	double ns = point < TAIL_POINTS - 1 ? total->percentiles_ns[ranks[point]] : total->max_ns;

	return ns > 0 && isfinite(ns) ? ns : NAN;
}

static double tail_x(struct range range, double ns)
{
	return LABEL_WIDTH + 10 + range_share(range, ns) * (FULL_WIDTH - LABEL_WIDTH - 40);
}

/* Higher percentiles are larger dots and are drawn first, so equal values show as rings. */
static void draw_tail(FILE *stream, const struct listed_result *item, struct range range,
		      double middle)
{
	static const int colours[TAIL_POINTS] = { 0, 1, 2, 4, 5 };
	double lowest = NAN, highest = NAN;
	char tip[800] = "";

	WRITE(tip, "%s:", item->label.text);
	for (int i = 0; i < TAIL_POINTS; i++) {
		lowest = fmin(lowest, tail_ns(item->result, i));
		highest = fmax(highest, tail_ns(item->result, i));
		WRITE(tip, " %s %s", tail_names[i], latency_figure(tail_ns(item->result, i)).text);
	}
	if (isnan(lowest))
		return;
	fprintf(stream, "<path class=\"whisker s5\" d=\"M%.1f %.1fH%.1f m0 -6v12\"/>\n",
		tail_x(range, lowest), middle, tail_x(range, highest));
	for (int i = TAIL_POINTS - 2; i >= 0; i--)
		if (!isnan(tail_ns(item->result, i)))
			fprintf(stream,
				"<circle class=\"%s s%d\" cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"/>",
				item->result->is_valid ? "dot" : "void", colours[i],
				tail_x(range, tail_ns(item->result, i)), middle, 2.6 + i * 0.9);
	svg_rect(stream, (struct box){ 0, middle - ROW_HEIGHT / 2.0, FULL_WIDTH, ROW_HEIGHT },
		 "tip", tip);
}

void chart_tails(FILE *stream, const struct result_set *set)
{
	static const char *const keys[TAIL_POINTS] = { "key s0", "key s1", "key s2", "key s4",
						       "key s5" };
	const struct result *previous = NULL;
	struct range range = EMPTY_RANGE;
	double ticks[MAX_TICKS], y = 2 * TOP;
	size_t tick_count;

	for (size_t i = 0; i < set->count; i++) {
		begin_row(NULL, &set->items[i], &previous, &y);
		for (int k = 0; k < TAIL_POINTS; k++)
			if (!isnan(tail_ns(set->items[i].result, k)))
				range_widen(&range, tail_ns(set->items[i].result, k));
	}
	if (range.highest <= 0)
		return;
	range = range_at_least(range, 10);
	tick_count = range_ticks(range, ticks, MAX_TICKS);
	svg_begin(stream, FULL_WIDTH, y + TOP, "Tail percentiles of reads and writes together");
	for (int i = 0; i < TAIL_POINTS; i++)
		svg_text(stream, LABEL_WIDTH + 10 + i * KEY_WIDTH, 12, keys[i], tail_names[i]);
	for (size_t i = 0; i < tick_count; i++) {
		double x = tail_x(range, ticks[i]);

		fprintf(stream, "<path class=\"rule\" d=\"M%.1f %dV%.0f\"/>\n", x, 2 * TOP, y);
		svg_text(stream, x, 2 * TOP - 5, "mid", round_figure(format_ns(ticks[i])).text);
		svg_text(stream, x, y + 13, "mid", round_figure(format_ns(ticks[i])).text);
	}
	y = 2 * TOP;
	previous = NULL;
	for (size_t i = 0; i < set->count; i++)
		draw_tail(stream, &set->items[i], range,
			  begin_row(stream, &set->items[i], &previous, &y));
	svg_end(stream);
}
