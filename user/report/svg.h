/* SPDX-License-Identifier: MIT */
/* SVG building blocks for the charts. Lengths are in the units of a figure's viewBox. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "report/timeline.h"
#include "util/units.h"

#define HALF_WIDTH 548
#define FULL_WIDTH 1120
#define SHADES 8
#define AXIS_HEIGHT 20	 /* below a plot, for svg_time_axis() */
#define LEGEND_HEIGHT 22 /* for svg_legend() */

struct box {
	double x, y, width, height;
};

/* A logarithmic range. Start with EMPTY_RANGE, and widen it by positive values. */
struct range {
	double lowest, highest;
};

#define EMPTY_RANGE ((struct range){ 1e300, 0 })

void range_widen(struct range *range, double value);
/*
 * Raises the top to at least `ratio` times the bottom, so that noise does not look like an event.
 */
struct range range_at_least(struct range range, double ratio);
/* Returns the position of `value` in the range, from 0 to 1. */
double range_share(struct range range, double value);
int range_shade(struct range range, double value);
/* Finds up to `most` round values in the range, for an axis's ticks. Returns how many. */
size_t range_ticks(struct range range, double *ticks, size_t most);

/* Removes trailing zeros after the decimal point: "10.0k" becomes "10k". */
struct figure round_figure(struct figure figure);

void svg_begin(FILE *stream, int width, double height, const char *caption);
void svg_end(FILE *stream);

/* `classes` must be a literal. Text and tooltips are escaped. `tip` may be NULL. */
void svg_text(FILE *stream, double x, double y, const char *classes, const char *text);
void svg_rect(FILE *stream, struct box box, const char *classes, const char *tip);
/* `palette` is 'c' for counts or 't' for times. */
void svg_shaded(FILE *stream, struct box box, char palette, int shade, const char *tip);
/* Returns the x at which the legend ends. */
double svg_legend(FILE *stream, double x, double y, const char *name, char palette,
		  struct range range, struct figure (*format)(double value));

/* The part of `plot` that a column takes. */
struct box svg_column(struct box plot, const struct timeline *timeline, size_t index);
void svg_time_axis(FILE *stream, struct box plot, const struct timeline *timeline);
/* "12:00:05.000 + 1.00s" */
struct figure column_label(const struct column *column);
