/* SPDX-License-Identifier: MIT */
/* A pane that is a scrolling text. Print to `stream`, with any of the text views. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "top/panes.h"

/* What is special about the line that holds a byte of the text. */
struct mark {
	size_t offset;
	enum style style;
	uint8_t levels[HISTORY_LENGTH]; /* drawn after the line */
	size_t level_count;
};

struct text_pane {
	FILE *stream;
	char *text;
	size_t size;
	GArray *marks; /* of struct mark */
	bool wraps;    /* otherwise the edge of the screen cuts long lines, as a table needs */
};

/* It must not move until text_pane_draw(). */
void text_pane_open(struct text_pane *text_pane);
/* These apply to the line that is being printed, or is printed next. */
void text_pane_style(struct text_pane *text_pane, enum style style);
void text_pane_levels(struct text_pane *text_pane, const uint8_t *levels, size_t count);
/* Scrolls, draws and frees it. */
void text_pane_draw(struct text_pane *text_pane, struct frame *frame);

/* How much of a line goes on a row of this width: up to a space, if one is near the edge. */
size_t fitting_length(const char *text, size_t length, size_t width);
