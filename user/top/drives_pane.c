// SPDX-License-Identifier: MIT
#include <glib.h>
#include <string.h>

#include "top/history.h"
#include "top/panes.h"
#include "util/array_size.h"

#define MIN_HISTORY 8
#define MAX_HISTORY 30
#define MIN_STATE_WIDTH 13
#define WIDE_STATE_WIDTH 23
#define SERIAL_WIDTH 21

/* Widths include the gap on the left, and are 0 for what is left out. */
struct layout {
	int widths[MAX_MEASURES];
	int history, serial;
	enum percentile percentile;
	struct history_scale scale;
};

/* A narrow screen keeps the columns of the lowest ranks. Further device fields come last. */
static enum measure measure_of_rank(unsigned int rank)
{
	static const enum measure first[] = { MEASURE_P99, MEASURE_IOPS,  MEASURE_FIELD,
					      MEASURE_P50, MEASURE_BYTES, MEASURE_DEPTH,
					      MEASURE_P999 };

	return rank < ARRAY_SIZE(first) ? first[rank] : rank + 1;
}

static struct layout plan_layout(const struct frame *frame, const struct listing *listing)
{
	enum measure sort = frame->controls->sort;
	struct layout layout = { .widths = { name_width(frame, listing) },
				 .percentile = sort == MEASURE_P50    ? P50
					       : sort == MEASURE_P999 ? P999
								      : P99 };
	int room = frame->width - layout.widths[MEASURE_NAME] - MIN_STATE_WIDTH;

	for (unsigned int i = 0; i < measure_count() - 1; i++) {
		int width = measure_of_rank(i) >= MEASURE_P50 ? 7 : 6;

		if (i && width > room)
			break;
		layout.widths[measure_of_rank(i)] = width;
		room -= width;
	}
	if (room > MIN_HISTORY) {
		int spare = room - MIN_HISTORY - 1 - (WIDE_STATE_WIDTH - MIN_STATE_WIDTH);
		int extra;

		layout.serial = spare >= SERIAL_WIDTH ? SERIAL_WIDTH : 0;
		extra = spare > 0 ? spare - layout.serial : 0;
		layout.history = MIN(MAX_HISTORY, MIN_HISTORY + extra) + 1;
	}
	return layout;
}

static struct figure history_heading(const struct layout *layout)
{
	struct figure heading = { "" };

	text_append(heading.text, sizeof(heading.text), "%s HISTORY",
		    percentile_names[layout->percentile]);
	return (int)strlen(heading.text) < layout->history ? heading : (struct figure){ "HISTORY" };
}

static void draw_headings(const struct frame *frame, const struct layout *layout)
{
	int column = 0;

	for (enum measure measure = 0; measure < measure_count(); measure++) {
		int width = layout->widths[measure] - 1;

		if (layout->widths[measure])
			column = terminal_print(
				frame->top, column + 1,
				measure == frame->controls->sort ? STYLE_BAR : STYLE_STRONG, "%*s",
				measure == MEASURE_NAME ? -width : width, measure_name(measure));
	}
	if (layout->history)
		terminal_print(frame->top, column + 1, STYLE_STRONG, "%s",
			       history_heading(layout).text);
	column += layout->history;
	if (layout->serial)
		terminal_print(frame->top, column + 1, STYLE_STRONG, "SERIAL");
	terminal_print(frame->top, column + layout->serial + 1, STYLE_STRONG, "STATE");
}

static int draw_word(int row, int column, enum severity severity, const char *word)
{
	return word[0] ? terminal_print(row, column + 1, severity_style(severity), "%s", word)
		       : column;
}

static int draw_count(int row, int column, uint64_t count, const char *noun)
{
	if (!count)
		return column;
	return terminal_print(row, column + 1, STYLE_WARNING, "%s %s%s", format_count(count).text,
			      noun, count == 1 ? "" : "s");
}

/* The most urgent first, because the edge of the screen may cut the rest. */
static void draw_state(const struct top_model *model, const struct item *item, int row, int column)
{
	const struct finding *finding = place_finding(item->place, &model->diagnosis.findings);
	struct condition condition = place_condition(item->place, &model->sample.window.node);
	bool is_stuck = inflight_stuck_ns(&item->stats->inflight);

	column = draw_word(row, column, SEVERITY_CRITICAL, is_stuck ? "STUCK" : "");
	column = draw_word(row, column, condition.severity, condition.text);
	if (finding && !is_stuck && !condition.text[0])
		column = draw_word(row, column, finding->severity, finding->id);
	column = draw_count(row, column, item->stats->errors, "error");
	draw_count(row, column, item->stats->failovers, "failover");
}

static const uint8_t *history_of(const struct frame *frame, const struct layout *layout,
				 const struct item *item)
{
	return stats_series(item->stats, frame->controls->op)->history[layout->percentile];
}

static void draw_item(const struct frame *frame, const struct layout *layout,
		      const struct listing *listing, size_t index)
{
	const struct item *item = &listing->items[index];
	int row = frame->top + 1 + (int)(index - listing->first);
	int column = draw_name(row, listing, index, layout->widths[MEASURE_NAME]);
	uint8_t levels[MAX_HISTORY];

	for (enum measure measure = MEASURE_IOPS; measure < measure_count(); measure++) {
		double value = measure_of(frame->model, item, measure, frame->controls->op);
		enum style style = item->place->disk->kind == DISK_MD ? STYLE_STRONG : STYLE_PLAIN;

		if (index == listing->selected)
			style = STYLE_BAR;
		if (layout->widths[measure])
			column = terminal_print(row, column, style, "%*s", layout->widths[measure],
						measure_text(measure, value).text);
	}
	if (layout->history) {
		size_t length = (size_t)layout->history - 1;

		history_levels(layout->scale, history_of(frame, layout, item), length, levels);
		column = terminal_levels(row, column + 1, levels, length);
	}
	if (layout->serial)
		terminal_print(row, column + 1, STYLE_PLAIN, "%.*s", layout->serial - 1,
			       item->place->disk->serial);
	draw_state(frame->model, item, row, column + layout->serial);
}

void draw_drives(struct frame *frame)
{
	struct layout layout;
	struct listing listing;

	listing_make(frame->model, frame->controls, false, &listing);
	listing_scroll(&listing, frame->controls, (size_t)frame->height - 1);
	layout = plan_layout(frame, &listing);
	layout.scale = EMPTY_HISTORY_SCALE;
	for (size_t i = 0; i < listing.count && layout.history; i++)
		history_widen(&layout.scale, history_of(frame, &layout, &listing.items[i]),
			      (size_t)layout.history - 1);
	draw_headings(frame, &layout);
	for (size_t i = listing.first; i < listing.end; i++)
		draw_item(frame, &layout, &listing, i);
	if (frame->model->lacks_devices ||
	    (frame->model->lacks_ops && frame->controls->op != ANY_OP))
		text_append(frame->status, sizeof(frame->status),
			    "the recording is not split by %s",
			    frame->model->lacks_devices ? "device" : "op");
	else
		describe_listing(frame, &listing, frame->controls->op);
	listing_free(&listing);
}
