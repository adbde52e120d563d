// SPDX-License-Identifier: MIT
/* What the table of drives and the heat map have in common. */
#include <glib.h>
#include <string.h>

#include "top/panes.h"

#define CURSOR_WIDTH 1
#define MIN_NAME_WIDTH 7

static int indent_of(const struct item *item)
{
	return item->place == item->head ? 0 : MEMBER_INDENT;
}

int name_width(const struct frame *frame, const struct listing *listing)
{
	int width = MIN_NAME_WIDTH;

	for (size_t i = 0; i < listing->count; i++) {
		const struct item *item = &listing->items[i];

		width = MAX(width, indent_of(item) + (int)strlen(item->place->label.text));
	}
	width += CURSOR_WIDTH;
	return width < frame->width / 2 ? width : frame->width / 2;
}

int draw_name(int row, const struct listing *listing, size_t index, int width)
{
	const struct item *item = &listing->items[index];
	int indent = indent_of(item);
	int room = width - CURSOR_WIDTH - indent;
	const char *label = item->place->label.text;
	size_t length = strlen(label);
	enum style style = item->place->disk->kind == DISK_MD ? STYLE_STRONG : STYLE_PLAIN;

	/* A path's own name is at the end. */
	if (length > (size_t)room)
		label += length - (size_t)room;
	return terminal_print(row, 0, index == listing->selected ? STYLE_BAR : style, "%c%*s%-*s",
			      index == listing->selected ? '>' : ' ', indent, "", room, label);
}

/* Stuck I/O comes before any percentile. */
static double slowness(const struct frame *frame, const struct item *item, int op)
{
	uint64_t stuck_ns = inflight_stuck_ns(&item->stats->inflight);

	return stuck_ns ? (double)stuck_ns : measure_of(frame->model, item, MEASURE_P99, op);
}

void describe_listing(struct frame *frame, const struct listing *listing, int op)
{
	size_t hidden = listing->count - (listing->end - listing->first);
	const struct item *slowest = NULL;
	double highest = -1;

	if (!listing->count && frame->controls->search[0])
		terminal_print(frame->top + 1, 1, STYLE_PLAIN,
			       "Nothing matches '%s'. Esc shows all.", frame->controls->search);
	else if (!listing->count && frame->model->interval_count)
		terminal_print(frame->top + 1, 1, STYLE_PLAIN, "No disk is being traced.");
	for (size_t i = 0; i < listing->count; i++) {
		double value = slowness(frame, &listing->items[i], op);

		if ((i < listing->first || i >= listing->end) && value > highest) {
			slowest = &listing->items[i];
			highest = value;
		}
	}
	if (hidden)
		text_append(frame->status, sizeof(frame->status), "%zu more", hidden);
	if (slowest && highest >= STUCK_NS)
		text_append(frame->status, sizeof(frame->status), ", with %s STUCK for %s",
			    slowest->place->label.text, format_ns(highest).text);
	else if (slowest)
		text_append(frame->status, sizeof(frame->status), ", the slowest %s at p99 %s",
			    slowest->place->label.text, format_bucket((uint32_t)highest).text);
}
