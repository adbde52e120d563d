// SPDX-License-Identifier: MIT
/* Curves against the depth or the job count, which double from one mark of the axis to the next. */
#include <math.h>
#include <string.h>

#include "report/bench_charts.h"
#include "report/html.h"
#include "report/svg.h"
#include "util/array_size.h"

#define MAX_CURVES 8 /* the number of colours; further curves get another chart */
#define MAX_POINTS 32
#define MAX_TICKS 8
#define MAX_MARKS 10
#define WIDTH 380 /* about a phone's, so that the text keeps its size there */

static const struct box plot = { 56, 10, WIDTH - 68, 170 };

struct curve {
	char name[128];
	const struct result *points[MAX_POINTS]; /* by rising x */
	size_t count;
};

struct curves {
	struct curve items[MAX_CURVES];
	size_t count;
	bool is_by_jobs;
	double ideal; /* drawn as a horizontal line; 0 for none */
};

struct measure {
	const char *caption;
	double (*of)(const struct result *result);
	struct figure (*format)(double value);
	bool is_logarithmic;
};

static double iops_of(const struct result *result)
{
	return result->io[IO_TOTAL].iops;
}

static double bytes_of(const struct result *result)
{
	return result->io[IO_TOTAL].bytes_per_s;
}

static double mean_of(const struct result *result)
{
	return result->io[IO_TOTAL].mean_ns;
}

static double p99_of(const struct result *result)
{
	return result->io[IO_TOTAL].percentiles_ns[P99];
}

static double x_of(const struct curves *curves, const struct result *result)
{
	return (double)(curves->is_by_jobs ? result->load.jobs : result->load.depth);
}

/* If two results have the same x, the first is kept. */
static void add_point(const struct curves *curves, struct curve *curve, const struct result *result)
{
	size_t place = 0;

	while (place < curve->count && x_of(curves, curve->points[place]) < x_of(curves, result))
		place++;
	if (!result->is_valid || x_of(curves, result) < 1 || curve->count == MAX_POINTS ||
	    (place < curve->count && x_of(curves, curve->points[place]) == x_of(curves, result)))
		return;
	for (size_t i = curve->count++; i > place; i--)
		curve->points[i] = curve->points[i - 1];
	curve->points[place] = result;
}

struct axes {
	struct range x, y;
	bool is_logarithmic;
};

static double across(const struct axes *axes, double x)
{
	return plot.x + 8 + range_share(axes->x, x) * (plot.width - 16);
}

static double up(const struct axes *axes, double y)
{
	return plot.y + plot.height * (1 - (axes->is_logarithmic ? range_share(axes->y, y)
								 : y / axes->y.highest));
}

static bool is_drawn(double y)
{
	return y > 0 && isfinite(y);
}

static struct axes fit(const struct curves *curves, const struct measure *measure)
{
	struct axes axes = { EMPTY_RANGE, EMPTY_RANGE, measure->is_logarithmic };

	for (const struct curve *curve = curves->items; curve < curves->items + curves->count;
	     curve++) {
		for (size_t i = 0; i < curve->count; i++) {
			range_widen(&axes.x, x_of(curves, curve->points[i]));
			if (is_drawn(measure->of(curve->points[i])))
				range_widen(&axes.y, measure->of(curve->points[i]));
		}
	}
	if (is_drawn(curves->ideal))
		range_widen(&axes.y, curves->ideal);
	axes.x = range_at_least(axes.x, 2);
	axes.y = range_at_least(axes.y, measure->is_logarithmic ? 10 : 1);
	axes.y = (struct range){ axes.y.lowest / 1.25,
				 axes.y.highest * (measure->is_logarithmic ? 1.25 : 1.08) };
	return axes;
}

static size_t linear_ticks(double highest, double *ticks)
{
	double step = pow(10, floor(log10(highest / 2)));
	size_t count = 0;

	step *= highest / step > 12 ? 5 : highest / step > 6 ? 2 : 1;
	for (; count < MAX_TICKS && (double)count * step <= highest; count++)
		ticks[count] = (double)count * step;
	return count;
}

static size_t binary_ticks(struct range range, double *ticks)
{
	int first = (int)ceil(log2(range.lowest)), last = (int)floor(log2(range.highest));
	size_t count = 0;

	for (int power = first; power <= last; power += 1 + (last - first) / MAX_TICKS)
		ticks[count++] = exp2(power);
	return count;
}

static void draw_axes(FILE *stream, const struct axes *axes, const struct measure *measure,
		      const char *x_name)
{
	double ticks[MAX_TICKS];
	size_t count = measure->format == bytes_figure ? binary_ticks(axes->y, ticks)
		       : axes->is_logarithmic	       ? range_ticks(axes->y, ticks, MAX_TICKS)
						       : linear_ticks(axes->y.highest, ticks);
	int first = (int)ceil(log2(axes->x.lowest)), last = (int)log2(axes->x.highest);

	svg_rect(stream, plot, "ground", NULL);
	for (size_t i = 0; i < count; i++) {
		fprintf(stream, "<path class=\"rule\" d=\"M%.0f %.1fh%.0f\"/>\n", plot.x - 3,
			up(axes, ticks[i]), plot.width + 3);
		svg_text(stream, plot.x - 6, up(axes, ticks[i]) + 4, "end",
			 round_figure(measure->format(ticks[i])).text);
	}
	for (int power = first; power <= last; power += 1 + (last - first) / MAX_MARKS)
		svg_text(stream, across(axes, exp2(power)), plot.y + plot.height + 14, "mid",
			 format_count((uint64_t)fmin(0x1p62, exp2(power))).text);
	svg_text(stream, plot.x + plot.width / 2, plot.y + plot.height + 28, "mid", x_name);
}

static void draw_curve(FILE *stream, const struct curves *curves, size_t index,
		       const struct axes *axes, const struct measure *measure)
{
	const struct curve *curve = &curves->items[index];
	char pen = 'M';

	fprintf(stream, "<path class=\"line s%zu\" d=\"", index);
	for (size_t i = 0; i < curve->count; i++) {
		if (!is_drawn(measure->of(curve->points[i])))
			continue;
		fprintf(stream, "%c%.1f %.1f", pen, across(axes, x_of(curves, curve->points[i])),
			up(axes, measure->of(curve->points[i])));
		pen = 'L';
	}
	fputs("\"/>\n", stream);
	for (size_t i = 0; i < curve->count; i++) {
		const struct result *point = curve->points[i];

		if (!is_drawn(measure->of(point)))
			continue;
		fprintf(stream, "<circle class=\"dot s%zu\" cx=\"%.1f\" cy=\"%.1f\" r=\"3\">",
			index, across(axes, x_of(curves, point)), up(axes, measure->of(point)));
		html_element(stream, "title", "%s: %s", result_label(point).text,
			     measure->format(measure->of(point)).text);
		fputs("</circle>\n", stream);
	}
}

static void draw(FILE *stream, const struct curves *curves, const struct measure *measure)
{
	struct axes axes = fit(curves, measure);
	const char *names[MAX_CURVES + 1] = { 0 };

	svg_begin(stream, WIDTH, plot.y + plot.height + 34, measure->caption);
	draw_axes(stream, &axes, measure, curves->is_by_jobs ? "jobs" : "queue depth per job");
	if (is_drawn(curves->ideal))
		fprintf(stream, "<path class=\"line dashed s5\" d=\"M%.0f %.1fh%.0f\"/>\n", plot.x,
			up(&axes, curves->ideal), plot.width);
	for (size_t i = 0; i < curves->count; i++) {
		draw_curve(stream, curves, i, &axes, measure);
		names[i] = curves->items[i].name;
	}
	fputs("</svg>\n", stream);
	page_legend(stream, names);
	fputs("</figure>\n", stream);
}

static bool differ_only_in_depth(const struct result *a, const struct result *b)
{
	struct load load = b->load;

	load.depth = a->load.depth;
	return loads_are_alike(&a->load, &load) && !strcmp(a->target, b->target) &&
	       !a->io[IO_SYNC].ios == !b->io[IO_SYNC].ios;
}

/* Returns true only if result `first` is the first of a load that was run at several depths. */
static bool gather_depths(const struct result_set *set, size_t first, struct curve *curve)
{
	static const struct curves by_depth = { .is_by_jobs = false };
	const struct result *like = set->items[first].result;

	*curve = (struct curve){ .count = 0 };
	for (size_t i = 0; i < set->count; i++) {
		if (!differ_only_in_depth(like, set->items[i].result))
			continue;
		if (i < first)
			return false;
		add_point(&by_depth, curve, set->items[i].result);
	}
	WRITE(curve->name, "%s %s", like->load.bs, like->load.rw);
	if (isfinite(like->load.read_percent))
		WRITE(curve->name, " %.0f/%.0f", like->load.read_percent,
		      100 - like->load.read_percent);
	if (like->load.jobs > 1)
		WRITE(curve->name, ", %s jobs", format_count(like->load.jobs).text);
	return curve->count > 1;
}

bool set_has_depth_curves(const struct result_set *set)
{
	struct curve curve;

	for (size_t i = 0; i < set->count; i++)
		if (gather_depths(set, i, &curve))
			return true;
	return false;
}

void chart_depths(FILE *stream, const struct result_set *set)
{
	static const struct measure measures[] = {
		{ "IOPS against depth", iops_of, rate_figure, false },
		{ "Bytes per second against depth", bytes_of, bytes_figure, true },
		{ "Mean latency against depth", mean_of, latency_figure, true },
		{ "p99 latency against depth", p99_of, latency_figure, true },
	};
	struct curves curves = { .count = 0 };

	for (size_t i = 0; i < set->count; i++) {
		curves.count += gather_depths(set, i, &curves.items[curves.count]);
		if (curves.count < MAX_CURVES && (i + 1 < set->count || !curves.count))
			continue;
		for (size_t k = 0; k < ARRAY_SIZE(measures); k++)
			draw(stream, &curves, &measures[k]);
		curves.count = 0;
	}
}

void chart_ladder(FILE *stream, const struct result_set *set)
{
	static const char *const rungs[] = { RUNG_DRIVE, RUNG_DRIVES, RUNG_ARRAY, RUNG_FILESYSTEM };
	struct curves curves = { .is_by_jobs = true, .ideal = set->run->ladder.ideal_iops };

	for (size_t i = 0; i < ARRAY_SIZE(rungs); i++) {
		struct curve *curve = &curves.items[curves.count];

		for (size_t k = 0; k < set->count; k++)
			if (!strcmp(set->items[k].result->rung, rungs[i]))
				add_point(&curves, curve, set->items[k].result);
		if (curve->count)
			WRITE(curve->name, "%s", rung_words(rungs[i]));
		curves.count += curve->count > 0;
	}
	draw(stream, &curves,
	     &(struct measure){ "IOPS against jobs; the dashed line is the ideal", iops_of,
				rate_figure, false });
	curves.ideal = 0;
	draw(stream, &curves,
	     &(struct measure){ "Mean latency against jobs", mean_of, latency_figure, true });
}
