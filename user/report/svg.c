// SPDX-License-Identifier: MIT
#include "report/svg.h"

#include <math.h>
#include <string.h>

#include "report/html.h"
#include "util/array_size.h"
#include "util/clock.h"

#define SWATCH_WIDTH 46
#define LETTER_WIDTH 6.5
#define TIME_LABEL_WIDTH 80
#define DAY_S 86400
/* Offsets in the text of format_time(). */
#define MONTH_AT 5
#define HOUR_AT 11

void range_widen(struct range *range, double value)
{
	range->lowest = fmin(range->lowest, value);
	range->highest = fmax(range->highest, value);
}

struct range range_at_least(struct range range, double ratio)
{
	if (range.highest < range.lowest)
		range.lowest = 1;
	range.highest = fmax(range.highest, range.lowest * ratio);
	return range;
}

double range_share(struct range range, double value)
{
	return fmin(1, fmax(0, log(value / range.lowest) / log(range.highest / range.lowest)));
}

int range_shade(struct range range, double value)
{
	return (int)fmin(SHADES - 1, range_share(range, value) * SHADES);
}

size_t range_ticks(struct range range, double *ticks, size_t most)
{
	int first = (int)floor(log10(range.lowest)), last = (int)floor(log10(range.highest));
	int decades = last - first + 1, step = (decades + (int)most - 1) / (int)most;
	bool has_threes = 2 * decades <= (int)most;
	size_t count = 0;

	for (int decade = first; decade <= last; decade += step) {
		for (int digit = 1; digit <= (has_threes ? 3 : 1); digit += 2) {
			double tick = digit * pow(10, decade);

			if (tick >= range.lowest && tick <= range.highest && count < most)
				ticks[count++] = tick;
		}
	}
	return count;
}

struct figure round_figure(struct figure figure)
{
	char *point = strchr(figure.text, '.'), *unit, *end;

	if (!point)
		return figure;
	unit = point + 1 + strspn(point + 1, "0123456789");
	for (end = unit; end[-1] == '0';)
		end--;
	memmove(end == point + 1 ? point : end, unit, strlen(unit) + 1);
	return figure;
}

void svg_begin(FILE *stream, int width, double height, const char *caption)
{
	fprintf(stream, "<figure%s>\n", width == FULL_WIDTH ? " class=\"scroll\"" : "");
	html_element(stream, "figcaption", "%s", caption);
	fprintf(stream, "<svg viewBox=\"0 0 %d %.0f\" role=\"img\" aria-label=\"", width, height);
	html_text(stream, caption);
	fputs("\">\n", stream);
}

void svg_end(FILE *stream)
{
	fputs("</svg>\n</figure>\n", stream);
}

void svg_text(FILE *stream, double x, double y, const char *classes, const char *text)
{
	fprintf(stream, "<text x=\"%.1f\" y=\"%.1f\" class=\"%s\">", x, y, classes);
	html_text(stream, text);
	fputs("</text>\n", stream);
}

void svg_rect(FILE *stream, struct box box, const char *classes, const char *tip)
{
	fprintf(stream, "<rect x=\"%.5g\" y=\"%.5g\" width=\"%.4g\" height=\"%.4g\" class=\"%s\"",
		box.x, box.y, box.width, box.height, classes);
	if (!tip) {
		fputs("/>\n", stream);
		return;
	}
	fputs("><title>", stream);
	html_text(stream, tip);
	fputs("</title></rect>\n", stream);
}

void svg_shaded(FILE *stream, struct box box, char palette, int shade, const char *tip)
{
	const char class[] = { palette, (char)('0' + shade), '\0' };

	svg_rect(stream, box, class, tip);
}

double svg_legend(FILE *stream, double x, double y, const char *name, char palette,
		  struct range range, struct figure (*format)(double value))
{
	svg_text(stream, x, y + 9, "", name);
	x += LETTER_WIDTH * (double)strlen(name) + 16;
	for (int shade = 0; shade <= SHADES; shade++) {
		double edge =
			range.lowest * pow(range.highest / range.lowest, (double)shade / SHADES);

		if (shade < SHADES)
			svg_shaded(stream, (struct box){ x, y, SWATCH_WIDTH, 8 }, palette, shade,
				   NULL);
		if (shade % 2 == 0)
			svg_text(stream, x, y + 19, "mid", format(edge).text);
		x += SWATCH_WIDTH;
	}
	return x;
}

struct box svg_column(struct box plot, const struct timeline *timeline, size_t index)
{
	const struct column *column = &timeline->columns[index];
	double scale = plot.width / (double)timeline->span_ns;

	return (struct box){ plot.x + (double)column->offset_ns * scale, plot.y,
			     (double)column->span_ns * scale, plot.height };
}

static uint64_t tick_step_ns(uint64_t least_ns)
{
	static const uint32_t steps_ms[] = { 10,   20,	 50,   100,   200,   500,
					     1000, 2000, 5000, 10000, 15000, 30000 };
	static const uint32_t steps_min[] = { 1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720 };

	for (size_t i = 0; i < ARRAY_SIZE(steps_ms); i++)
		if (steps_ms[i] * NS_PER_MS >= least_ns)
			return steps_ms[i] * NS_PER_MS;
	for (size_t i = 0; i < ARRAY_SIZE(steps_min); i++)
		if (60 * NS_PER_S * steps_min[i] >= least_ns)
			return 60 * NS_PER_S * steps_min[i];
	return (least_ns / (DAY_S * NS_PER_S) + 1) * DAY_S * NS_PER_S;
}

static struct figure tick_label(uint64_t unix_ns, uint64_t step_ns, uint64_t span_ns)
{
	struct figure time = format_time(unix_ns), label = { "" };

	if (span_ns >= DAY_S * NS_PER_S)
		text_append(label.text, sizeof(label.text), "%.5s %.5s", time.text + MONTH_AT,
			    time.text + HOUR_AT);
	else
		text_append(label.text, sizeof(label.text), "%.*s", step_ns < NS_PER_S ? 11 : 8,
			    time.text + HOUR_AT);
	return label;
}

/* Ticks are on round times of the clock, found column by column because the clock can jump. */
void svg_time_axis(FILE *stream, struct box plot, const struct timeline *timeline)
{
	double scale = plot.width / (double)timeline->span_ns, free_x = plot.x - TIME_LABEL_WIDTH;
	uint64_t step_ns = tick_step_ns((uint64_t)(TIME_LABEL_WIDTH / scale));

	for (size_t i = 0; i < timeline->count; i++) {
		const struct column *column = &timeline->columns[i];
		uint64_t into_ns = (step_ns - column->begin_unix_ns % step_ns) % step_ns;

		for (; into_ns < column->span_ns; into_ns += step_ns) {
			double x = plot.x + (double)(column->offset_ns + into_ns) * scale;
			bool is_at_edge = x > plot.x + plot.width - TIME_LABEL_WIDTH / 2.0;

			if (x < free_x)
				continue;
			fprintf(stream, "<path class=\"rule\" d=\"M%.1f %.1fv5\"/>\n", x,
				plot.y + plot.height);
			if (!is_at_edge)
				svg_text(stream, x, plot.y + plot.height + 15, "mid",
					 tick_label(column->begin_unix_ns + into_ns, step_ns,
						    timeline->span_ns)
						 .text);
			free_x = x + TIME_LABEL_WIDTH * 0.9;
		}
	}
}

struct figure column_label(const struct column *column)
{
	struct figure time = format_time(column->begin_unix_ns), label = { "" };

	text_append(label.text, sizeof(label.text), "%.12s + %s", time.text + HOUR_AT,
		    format_ns((double)column->span_ns).text);
	return label;
}
