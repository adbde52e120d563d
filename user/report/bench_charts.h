/* SPDX-License-Identifier: MIT */
/* The charts of a benchmark's page. An invalid result is drawn in grey, or left off a curve. */
#pragma once

#include <stdio.h>

#include "report/bench_page.h"

/* The best valid figures of the set. */
void chart_headlines(FILE *stream, const struct result_set *set);
/* A row for each result, in groups that fold: by category, or by the load or rung. */
void chart_workloads(FILE *stream, const struct result_set *set);
void chart_cpu(FILE *stream, const struct result_set *set);
bool set_has_ratios(const struct result_set *set);
void chart_ratios(FILE *stream, const struct result_set *set);
void chart_tails(FILE *stream, const struct result_set *set);

/* A curve for each load that was run at several depths. */
bool set_has_depth_curves(const struct result_set *set);
void chart_depths(FILE *stream, const struct result_set *set);
/* A curve for each rung, against the job count. */
void chart_ladder(FILE *stream, const struct result_set *set);

/* Prints the benchmarks between html_begin() and html_end(). */
void benchmarks_print_html(FILE *stream, const struct benchmarks *benchmarks);
