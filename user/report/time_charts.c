// SPDX-License-Identifier: MIT
#include <math.h>

#include "checks/wording.h"
#include "model/names.h"
#include "report/charts.h"
#include "report/svg.h"
#include "util/array_size.h"

#define MAX_HEAT_ROWS 48
#define MIN_OCTAVES 4
#define MAX_TICKS 8
#define MIN_RATE_RATIO 16
#define KEY_WIDTH 56

static const struct box plot = { 48, 8, HALF_WIDTH - 50, 170 };

/*
 * The axis covers the buckets from `first` up to, but not including, `end`. Each row of a heat map
 * has `step` buckets.
 */
struct latency_axis {
	uint32_t first, end, step;
	struct range range;
};

bool chart_has_samples(const struct timeline *timeline, enum stage stage, int op)
{
	for (size_t i = 0; i < timeline->count; i++)
		if (column_of_node(&timeline->columns[i], stage, op))
			return true;
	return false;
}

/* The first and the last bucket are given the height of the others. */
static double lower_edge_ns(uint32_t bucket)
{
	return (double)bucket_upper_ns(BUCKET_OVERFLOW - 1) *
	       exp2(((double)bucket - BUCKET_OVERFLOW) / BUCKETS_PER_OCTAVE);
}

static struct latency_axis plan_axis(const struct timeline *timeline, enum stage stage)
{
	struct latency_axis axis = { .first = BUCKET_OVERFLOW };

	for (size_t i = 0; i < timeline->count; i++) {
		for (int op = ANY_OP; op < OP_COUNT; op++) {
			const struct histogram *histogram =
				column_of_node(&timeline->columns[i], stage, op);

			if (histogram && histogram_rank_bucket(histogram, 0, 1) < axis.first)
				axis.first = histogram_rank_bucket(histogram, 0, 1);
			if (histogram && histogram_rank_bucket(histogram, 1, 1) >= axis.end)
				axis.end = histogram_rank_bucket(histogram, 1, 1) + 1;
		}
	}
	axis.first -= axis.first > 0;
	axis.end++;
	if (axis.end < axis.first + MIN_OCTAVES * BUCKETS_PER_OCTAVE)
		axis.end = axis.first + MIN_OCTAVES * BUCKETS_PER_OCTAVE;
	axis.step = (axis.end - axis.first + MAX_HEAT_ROWS - 1) / MAX_HEAT_ROWS;
	axis.end += (axis.step - (axis.end - axis.first) % axis.step) % axis.step;
	axis.range = (struct range){ lower_edge_ns(axis.first), lower_edge_ns(axis.end) };
	return axis;
}

static double y_of(double share)
{
	return plot.y + plot.height * (1 - share);
}

static void draw_rule(FILE *stream, double share, struct figure label)
{
	fprintf(stream, "<path class=\"rule\" d=\"M%.0f %.1fh%.0f\"/>\n", plot.x - 3, y_of(share),
		plot.width + 3);
	svg_text(stream, plot.x - 6, y_of(share) + 4, "end", round_figure(label).text);
}

static void begin_chart(FILE *stream, const struct timeline *timeline, enum stage stage,
			const char *what)
{
	char caption[64] = "";

	WRITE(caption, "%s: %s", stage_table[stage].title, what);
	svg_begin(stream, HALF_WIDTH, plot.y + plot.height + AXIS_HEIGHT + LEGEND_HEIGHT + 4,
		  caption);
	svg_rect(stream, plot, "ground", NULL);
	svg_time_axis(stream, plot, timeline);
}

static double legend_y(void)
{
	return plot.y + plot.height + AXIS_HEIGHT + 3;
}

static void draw_latency_rules(FILE *stream, struct range range)
{
	double ticks[MAX_TICKS];
	size_t count = range_ticks(range, ticks, MAX_TICKS);

	for (size_t i = 0; i < count; i++)
		draw_rule(stream, range_share(range, ticks[i]), format_ns(ticks[i]));
}

static void draw_tips(FILE *stream, const struct timeline *timeline, enum stage stage, int op)
{
	for (size_t i = 0; i < timeline->count; i++) {
		const struct histogram *histogram =
			column_of_node(&timeline->columns[i], stage, op);
		char tip[160] = "";

		if (!histogram)
			continue;
		WRITE(tip, "%s: %s, p50 %s, p99 %s, p99.9 %s",
		      column_label(&timeline->columns[i]).text,
		      counted(histogram_count(histogram), "I/O").text,
		      format_quantile(histogram, 500).text, format_quantile(histogram, 990).text,
		      format_quantile(histogram, 999).text);
		svg_rect(stream, svg_column(plot, timeline, i), "tip", tip);
	}
}

/* Returns a rate and not a count, so that a short last interval is as dark as the others. */
static double cell_rate(const struct column *column, const struct histogram *histogram,
			uint32_t first, uint32_t step)
{
	uint64_t count = 0;

	for (uint32_t i = first; histogram && i < first + step && i < BUCKET_COUNT; i++)
		count += histogram->buckets[i];
	return (double)count * NS_PER_S / (double)column->span_ns;
}

/* Thousands of cells are far smaller as one path for each shade than as a rectangle each. */
static void draw_shade(FILE *stream, const struct timeline *timeline,
		       const struct histogram **histograms, const struct latency_axis *axis,
		       struct range rates, int shade)
{
	double height = plot.height * axis->step / (axis->end - axis->first);

	fprintf(stream, "<path class=\"cells c%d\" d=\"", shade);
	for (size_t i = 0; i < timeline->count; i++) {
		struct box box = svg_column(plot, timeline, i);

		for (uint32_t bucket = axis->first; bucket < axis->end; bucket += axis->step) {
			double rate =
				cell_rate(&timeline->columns[i], histograms[i], bucket, axis->step);

			if (rate > 0 && range_shade(rates, rate) == shade)
				fprintf(stream, "M%.2f %.2fh%.2fv-%.2fh-%.2fz", box.x,
					y_of((double)(bucket - axis->first) /
					     (axis->end - axis->first)),
					box.width + 0.01, height + 0.01, box.width + 0.01);
		}
	}
	fputs("\"/>\n", stream);
}

void chart_heat_map(FILE *stream, const struct timeline *timeline, enum stage stage, int op)
{
	const struct histogram *histograms[TIMELINE_COLUMNS] = { 0 };
	struct latency_axis axis = plan_axis(timeline, stage);
	struct range rates = EMPTY_RANGE;

	for (size_t i = 0; i < timeline->count; i++) {
		histograms[i] = column_of_node(&timeline->columns[i], stage, op);
		for (uint32_t bucket = axis.first; bucket < axis.end; bucket += axis.step) {
			double rate =
				cell_rate(&timeline->columns[i], histograms[i], bucket, axis.step);

			if (rate > 0)
				range_widen(&rates, rate);
		}
	}
	rates = range_at_least(rates, MIN_RATE_RATIO);
	begin_chart(stream, timeline, stage, op == ANY_OP ? "all ops" : op_name(op));
	draw_latency_rules(stream, axis.range);
	for (int shade = 0; shade < SHADES; shade++)
		draw_shade(stream, timeline, histograms, &axis, rates, shade);
	draw_tips(stream, timeline, stage, op);
	svg_legend(stream, plot.x, legend_y(), "IOPS", 'c', rates, format_number);
	svg_end(stream);
}

/* Draws a step for each column at its share of the height. A negative share leaves a gap. */
static void draw_steps(FILE *stream, const struct timeline *timeline, const double *shares,
		       int colour)
{
	fprintf(stream, "<path class=\"line s%d\" d=\"", colour);
	for (size_t i = 0; i < timeline->count; i++) {
		struct box box = svg_column(plot, timeline, i);

		if (shares[i] < 0)
			continue;
		if (i && shares[i - 1] >= 0)
			fprintf(stream, "V%.1f", y_of(shares[i]));
		else
			fprintf(stream, "M%.1f %.1f", box.x, y_of(shares[i]));
		fprintf(stream, "H%.1f", box.x + box.width);
	}
	fputs("\"/>\n", stream);
}

static void draw_key(FILE *stream, int position, int colour, const char *name)
{
	char classes[16] = "";

	WRITE(classes, "key s%d", colour);
	svg_text(stream, plot.x + position * KEY_WIDTH, legend_y() + 9, classes, name);
}

void chart_percentiles(FILE *stream, const struct timeline *timeline, enum stage stage, int op)
{
	static const struct {
		const char *name;
		uint32_t thousandths;
	} lines[] = { { "p50", 500 }, { "p99", 990 }, { "p99.9", 999 } };
	struct latency_axis axis = plan_axis(timeline, stage);
	double shares[TIMELINE_COLUMNS] = { 0 };

	begin_chart(stream, timeline, stage, op == ANY_OP ? "all ops" : op_name(op));
	draw_latency_rules(stream, axis.range);
	fputs("<g class=\"nested\">\n", stream);
	for (int line = ARRAY_SIZE(lines) - 1; line >= 0; line--) {
		for (size_t i = 0; i < timeline->count; i++) {
			const struct histogram *histogram =
				column_of_node(&timeline->columns[i], stage, op);

			shares[i] = histogram ? range_share(axis.range,
							    (double)histogram_quantile_ns(
								    histogram,
								    lines[line].thousandths, 1000))
					      : -1;
		}
		draw_steps(stream, timeline, shares, line);
		draw_key(stream, line, line, lines[line].name);
	}
	fputs("</g>\n", stream);
	draw_tips(stream, timeline, stage, op);
	svg_end(stream);
}

static double iops_of(const struct column *column, enum stage stage, int op)
{
	return cell_rate(column, column_of_node(column, stage, op), 0, BUCKET_COUNT);
}

/* Rounds up to 1, 2, 4, 6 or 8 times a power of ten. */
static double round_up(double value)
{
	double power = pow(10, floor(log10(value)));

	return value <= power ? power : 2 * ceil(value / power / 2) * power;
}

void chart_iops(FILE *stream, const struct timeline *timeline, enum stage stage)
{
	double highest = 1, shares[TIMELINE_COLUMNS] = { 0 };
	int position = 0;

	for (size_t i = 0; i < timeline->count; i++)
		for (int op = ANY_OP; op < OP_COUNT; op++)
			highest = fmax(highest, iops_of(&timeline->columns[i], stage, op));
	highest = round_up(highest);
	begin_chart(stream, timeline, stage, "IOPS");
	for (int quarter = 0; quarter <= 4; quarter++)
		draw_rule(stream, quarter / 4.0, format_number(highest * quarter / 4));
	for (int op = ANY_OP; op < OP_COUNT; op++) {
		int colour = op == ANY_OP ? OP_COUNT : op;

		if (!chart_has_samples(timeline, stage, op))
			continue;
		for (size_t i = 0; i < timeline->count; i++)
			shares[i] = iops_of(&timeline->columns[i], stage, op) / highest;
		draw_steps(stream, timeline, shares, colour);
		draw_key(stream, position++, colour, op_name(op));
	}
	svg_end(stream);
}
