/* SPDX-License-Identifier: MIT */
/* An interval or a summary of `trace`, for people. Scripts use the JSON. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "model/window.h"

struct trace_text {
	uint32_t by;
	bool with_bars;
	size_t table_rows;   /* most rows per table; 0 to let the screen decide */
	size_t screen_lines; /* 0 if the output is not a terminal */
	size_t screen_columns;
};

/* `label` says what the span is: "interval" or "summary". */
void trace_text_print(FILE *stream, const struct trace_text *style, const char *label,
		      const struct window *window);
/* One stage's table, of at most `table_rows` rows. */
void trace_stage_print(FILE *stream, const struct trace_text *style, const struct window *window,
		       enum stage stage);
