/* SPDX-License-Identifier: MIT */
/*
 * The parts that the pages of benchmarks, of a fleet and of a comparison share. Rows and bars are
 * HTML and not SVG, so that their text wraps on a phone instead of shrinking.
 */
#pragma once

#include <stdio.h>

#include "bench/print.h"

#define NOTE "p class=\"note\""
#define MAX_OPEN_ROWS 24 /* with more, groups start folded */

#define FLEET_MAX_SHOWN_NODES \
	4 /* with more, the page leaves out the tests that need no attention */

/* Call it once, before the parts below. */
void page_style(FILE *stream);
void page_verdict(FILE *stream, bool is_good, const char *text);
/* A headline figure. Put several between TILES_BEGIN and TILES_END. */
void page_tile(FILE *stream, const char *title, const char *figure, const char *source);
#define TILES_BEGIN "<div class=\"tiles\">\n"
#define TILES_END "</div>\n"

/* A block that opens on a click. `remark` follows its title, and may be empty. */
void page_fold(FILE *stream, bool is_open, const char *title, const char *remark);
#define FOLD_END "</details>\n"
/* Shows the warnings, and folds the rest. */
void page_findings(FILE *stream, const struct findings *findings);
/* Prints and frees the table. A row whose last cell begins with `mark` stands out. */
void page_table(FILE *stream, struct table *table, const char *mark);

/* A bar of two parts, each a share of its track, and then its figure. `classes` is a literal. */
void page_bar(FILE *stream, const char *classes, const double shares[2], const char *figure);
/* The names of colours 0, 1 and so on. The list ends with NULL. */
void page_legend(FILE *stream, const char *const *names);

/* Each prints between html_begin() and html_end(). */
void fleet_print_html(FILE *stream, const struct fleet *fleet);
void comparison_print_html(FILE *stream, const struct comparison *comparison,
			   const struct strings *sides);
