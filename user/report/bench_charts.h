/* SPDX-License-Identifier: MIT */
/* The charts of a benchmark's page. An invalid result is drawn in grey, or left off a curve. */
#pragma once

#include <stdio.h>

#include "bench/print.h"

/* A chart with one bar for each result. */
struct bar_chart {
	const char *caption;
	const char *keys[2]; /* the two parts of a bar; NULL if bars have one part */
	/* Sets the parts; NAN leaves the result out. */
	void (*measure)(const struct result *result, double parts[2]);
	struct figure (*format)(double value);
};

bool bar_chart_has_rows(const struct bar_chart *chart, const struct result_set *set);
void chart_bars(FILE *stream, const struct bar_chart *chart, const struct result_set *set);
void chart_tails(FILE *stream, const struct result_set *set);

/* A curve for each load that was run at several depths. */
bool set_has_depth_curves(const struct result_set *set);
void chart_depths(FILE *stream, const struct result_set *set);
/* A curve for each rung, against the job count. */
void chart_ladder(FILE *stream, const struct result_set *set);

/* Prints the benchmarks between html_begin() and html_end(). */
void benchmarks_print_html(FILE *stream, const struct benchmarks *benchmarks);
