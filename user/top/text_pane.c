// SPDX-License-Identifier: MIT
#include "top/text_pane.h"

#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

#define HANGING_INDENT 3

void text_pane_open(struct text_pane *text_pane)
{
	*text_pane = (struct text_pane){ .marks = g_array_new(false, false, sizeof(struct mark)) };
	text_pane->stream = open_memstream(&text_pane->text, &text_pane->size);
	memory_require(text_pane->stream);
}

static void add_mark(struct text_pane *text_pane, struct mark mark)
{
	mark.offset = (size_t)ftell(text_pane->stream);
	g_array_append_val(text_pane->marks, mark);
}

void text_pane_style(struct text_pane *text_pane, enum style style)
{
	add_mark(text_pane, (struct mark){ .style = style });
}

void text_pane_levels(struct text_pane *text_pane, const uint8_t *levels, size_t count)
{
	struct mark mark = { .level_count = count };

	memcpy(mark.levels, levels, count);
	add_mark(text_pane, mark);
}

/* The part of a line that takes one row of the screen. */
struct piece {
	size_t line, start, length; /* `line` is where that begins */
	int indent;
};

size_t fitting_length(const char *text, size_t length, size_t width)
{
	const char *space = length > width ? memrchr(text, ' ', width + 1) : NULL;

	if (length <= width)
		return length;
	return space && (size_t)(space - text) > width / 2 ? (size_t)(space - text) : width;
}

/* The piece is all zeros at first. Returns whether there is one. */
static bool next_piece(const struct text_pane *text_pane, int width, bool is_first,
		       struct piece *piece)
{
	if (!is_first) {
		piece->start += piece->length;
		piece->indent = text_pane->text[piece->start] == '\n' ? 0 : HANGING_INDENT;
		piece->start += text_pane->text[piece->start] == '\n' ||
				text_pane->text[piece->start] == ' ';
	}
	if (piece->start >= text_pane->size)
		return false;
	if (!piece->indent)
		piece->line = piece->start;
	piece->length = strcspn(text_pane->text + piece->start, "\n");
	if (text_pane->wraps)
		piece->length = fitting_length(text_pane->text + piece->start, piece->length,
					       (size_t)(width - piece->indent));
	return true;
}

static void draw_piece(const struct text_pane *text_pane, const struct piece *piece, int row)
{
	static const struct mark plain;
	const struct mark *mark = &plain;
	int column;

	for (guint i = 0; i < text_pane->marks->len; i++) {
		const struct mark *other = &g_array_index(text_pane->marks, struct mark, i);

		if (other->offset >= piece->line && other->offset <= piece->start + piece->length)
			mark = other;
	}
	column = terminal_print(row, piece->indent, mark->style, "%.*s", (int)piece->length,
				text_pane->text + piece->start);
	terminal_levels(row, column, mark->levels, mark->level_count);
}

static void draw_text(const struct text_pane *text_pane, struct frame *frame)
{
	struct controls *controls = frame->controls;
	size_t rows = (size_t)frame->height, count = 0, first;
	struct piece piece = { 0 };

	while (next_piece(text_pane, frame->width, !count, &piece))
		count++;
	first = controls->first_line = controls_take_move(controls, controls->first_line, rows - 1,
							  count > rows ? count - rows : 0);
	piece = (struct piece){ 0 };
	for (size_t i = 0; i < first + rows && next_piece(text_pane, frame->width, !i, &piece); i++)
		if (i >= first)
			draw_piece(text_pane, &piece, frame->top + (int)(i - first));
	if (count > rows)
		text_append(frame->status, sizeof(frame->status), "lines %zu-%zu of %zu", first + 1,
			    first + rows, count);
}

void text_pane_draw(struct text_pane *text_pane, struct frame *frame)
{
	memory_require(fclose(text_pane->stream) == 0);
	draw_text(text_pane, frame);
	free(text_pane->text);
	g_array_unref(text_pane->marks);
}
