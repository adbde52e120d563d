// SPDX-License-Identifier: MIT
#include "top/sheet.h"

#include <errno.h>
#include <string.h>

#include "base/vector.h"

#define HANGING_INDENT 3

int sheet_open(struct sheet *sheet)
{
	*sheet = (struct sheet){ 0 };
	sheet->stream = open_memstream(&sheet->text, &sheet->size);
	return sheet->stream ? 0 : -ENOMEM;
}

static void add_mark(struct sheet *sheet, struct mark mark)
{
	struct mark *marks = vector_grow(sheet->marks, sheet->mark_count, sizeof(*marks));

	sheet->is_out_of_memory |= !marks;
	if (!marks)
		return;
	mark.offset = (size_t)ftell(sheet->stream);
	sheet->marks = marks;
	marks[sheet->mark_count++] = mark;
}

void sheet_style(struct sheet *sheet, enum style style)
{
	add_mark(sheet, (struct mark){ .style = style });
}

void sheet_levels(struct sheet *sheet, const uint8_t *levels, size_t count)
{
	struct mark mark = { .level_count = count };

	memcpy(mark.levels, levels, count);
	add_mark(sheet, mark);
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
static bool next_piece(const struct sheet *sheet, int width, bool is_first, struct piece *piece)
{
	if (!is_first) {
		piece->start += piece->length;
		piece->indent = sheet->text[piece->start] == '\n' ? 0 : HANGING_INDENT;
		piece->start +=
			sheet->text[piece->start] == '\n' || sheet->text[piece->start] == ' ';
	}
	if (piece->start >= sheet->size)
		return false;
	if (!piece->indent)
		piece->line = piece->start;
	piece->length = strcspn(sheet->text + piece->start, "\n");
	if (sheet->wraps)
		piece->length = fitting_length(sheet->text + piece->start, piece->length,
					       (size_t)(width - piece->indent));
	return true;
}

static void draw_piece(const struct sheet *sheet, const struct piece *piece, int row)
{
	static const struct mark plain;
	const struct mark *mark = &plain;
	int column;

	for (size_t i = 0; i < sheet->mark_count; i++)
		if (sheet->marks[i].offset >= piece->line &&
		    sheet->marks[i].offset <= piece->start + piece->length)
			mark = &sheet->marks[i];
	column = terminal_print(row, piece->indent, mark->style, "%.*s", (int)piece->length,
				sheet->text + piece->start);
	terminal_levels(row, column, mark->levels, mark->level_count);
}

static void draw_text(const struct sheet *sheet, struct frame *frame)
{
	struct controls *controls = frame->controls;
	size_t rows = (size_t)frame->height, count = 0, first;
	struct piece piece = { 0 };

	while (next_piece(sheet, frame->width, !count, &piece))
		count++;
	first = controls->first_line = controls_take_move(controls, controls->first_line, rows - 1,
							  count > rows ? count - rows : 0);
	piece = (struct piece){ 0 };
	for (size_t i = 0; i < first + rows && next_piece(sheet, frame->width, !i, &piece); i++)
		if (i >= first)
			draw_piece(sheet, &piece, frame->top + (int)(i - first));
	if (count > rows)
		text_append(frame->status, sizeof(frame->status), "lines %zu-%zu of %zu", first + 1,
			    first + rows, count);
}

int sheet_draw(struct sheet *sheet, struct frame *frame, int result)
{
	if ((fclose(sheet->stream) || sheet->is_out_of_memory) && !result)
		result = -ENOMEM;
	if (!result)
		draw_text(sheet, frame);
	free(sheet->text);
	free(sheet->marks);
	return result;
}
