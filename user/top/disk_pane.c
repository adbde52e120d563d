// SPDX-License-Identifier: MIT
/* One drive or array: what it is, its history, stages, histogram and queues. */
#include <inttypes.h>
#include <stdarg.h>

#include "model/names.h"
#include "top/history.h"
#include "top/queue_table.h"
#include "top/text_pane.h"
#include "trace/print_bars.h"
#include "trace/print_cells.h"
#include "trace/print_collectors.h"
#include "util/array_size.h"

#define HISTORY_LABEL_WIDTH 13

struct page {
	const struct frame *frame;
	const struct top_model *model;
	const struct item *item;
	const struct disk *disk;
	int op;
	struct text_pane *text_pane;
	FILE *stream;
};

static void print_fact(FILE *stream, const char *name, const char *value)
{
	if (value[0])
		fprintf(stream, "  %s%s", name, value);
}

static void print_identity(const struct page *page)
{
	const struct place *place = page->item->place;
	const struct disk *disk = page->disk;

	text_pane_style(page->text_pane, STYLE_STRONG);
	fputs(place->label.text, page->stream);
	print_fact(page->stream, "in ", place->array ? place->array->device : "");
	print_fact(page->stream, "", disk->state.level);
	print_fact(page->stream, "", format_bytes((double)disk->state.size_bytes).text);
	print_fact(page->stream, "serial ", disk->serial);
	print_fact(page->stream, "", disk->model);
	print_fact(page->stream, "firmware ", disk->firmware);
	fputc('\n', page->stream);
	if (!disk->controller[0])
		return;
	fputs(disk->controller, page->stream);
	print_fact(page->stream, "", disk->transport);
	print_fact(page->stream, "", disk->address);
	print_fact(page->stream, "scheduler ", disk->state.scheduler);
	fputc('\n', page->stream);
}

static void print_problems(const struct page *page)
{
	const struct finding *finding =
		place_finding(page->item->place, &page->model->diagnosis.findings);
	struct condition condition =
		place_condition(page->item->place, &page->model->sample.window.node);
	const struct disk_stats *stats = page->item->stats;

	if (inflight_stuck_ns(&stats->inflight)) {
		text_pane_style(page->text_pane, STYLE_CRITICAL);
		fprintf(page->stream, "STUCK: %u in flight, the oldest for %s %s\n",
			stats->inflight.count, format_ns((double)stats->inflight.oldest_ns).text,
			inflight_place(&stats->inflight).text);
	}
	if (condition.text[0]) {
		text_pane_style(page->text_pane, severity_style(condition.severity));
		fprintf(page->stream, "%s\n", condition.text);
	}
	if (finding) {
		text_pane_style(page->text_pane, severity_style(finding->severity));
		fprintf(page->stream, "%s: %s; press 3 for the evidence\n",
			severity_name(finding->severity), finding->id);
	}
	if (stats->errors || stats->failovers) {
		text_pane_style(page->text_pane, STYLE_WARNING);
		fprintf(page->stream,
			"since the start: errors %" PRIu64 ", failovers %" PRIu64 "\n",
			stats->errors, stats->failovers);
	}
}

static void print_history(const struct page *page)
{
	const struct series *series = stats_series(page->item->stats, page->op);
	size_t length = (size_t)page->frame->width - HISTORY_LABEL_WIDTH;
	struct history_scale scale = EMPTY_HISTORY_SCALE;
	uint8_t levels[HISTORY_LENGTH];

	length = length < HISTORY_LENGTH ? length : HISTORY_LENGTH;
	length = length < page->model->interval_count ? length : page->model->interval_count;
	for (enum percentile i = 0; i < PERCENTILES; i++)
		history_widen(&scale, series->history[i], length);
	for (enum percentile i = 0; i < PERCENTILES; i++) {
		enum measure measure = MEASURE_P50 + i;

		fprintf(page->stream, "%-5s %6s ", percentile_names[i],
			measure_text(measure,
				     measure_of(page->model, page->item, measure, page->op))
				.text);
		history_levels(scale, series->history[i], length, levels);
		text_pane_levels(page->text_pane, levels, length);
		fputc('\n', page->stream);
	}
}

__attribute__((format(printf, 2, 3))) static void print_heading(const struct page *page,
								const char *format, ...)
{
	va_list arguments;

	fputc('\n', page->stream);
	text_pane_style(page->text_pane, STYLE_STRONG);
	va_start(arguments, format);
	vfprintf(page->stream, format, arguments);
	va_end(arguments);
	fputc('\n', page->stream);
}

/* The disk's rows by op, from the last interval if that has all of its stages. */
static void gather_rows(const struct page *page, struct snapshot *own)
{
	const struct live_sample *sample = &page->model->sample;
	uint64_t diskseq = page->disk->state.diskseq;
	bool is_whole = sample->has_all_stages || sample->watched_diskseq == diskseq;
	const struct snapshot *from = is_whole ? &sample->window.snapshot : &page->model->window;

	*own = (struct snapshot){ .span_ns = from->span_ns };
	for (size_t i = 0; i < from->row_count; i++) {
		struct row_key key = from->rows[i]->key;

		if (key.diskseq != diskseq)
			continue;
		if (stage_has_namespaces(key.stage)) {
			key.subsystem[0] = '\0';
			key.code = 0;
		}
		snapshot_add(own, &key, BY_DEVICE | BY_OP, &from->rows[i]->histogram);
	}
}

static void print_stages(const struct page *page, const struct snapshot *own)
{
	struct table table = { 0 };

	if (!own->span_ns) {
		print_heading(page, "Stages: measuring");
		return;
	}
	print_heading(page, "Stages, over %s", format_ns((double)own->span_ns).text);
	table_left_column(&table, "STAGE");
	table_left_column(&table, "OP");
	columns_of_histogram(&table);
	FOR_EACH_TIMED_STAGE(stage) {
		for (size_t i = 0; i < own->row_count; i++) {
			const struct row *row = own->rows[i];

			if (row->key.stage != stage ||
			    (page->op != ANY_OP && row->key.op != page->op))
				continue;
			table_cell(&table, stage_table[row->key.stage].name);
			table_cell(&table, op_name(row->key.op));
			cells_of_histogram(&table, &row->histogram, own->span_ns);
		}
	}
	table_finish(&table, page->stream, (size_t)page->frame->width);
}

static void print_histogram(const struct page *page)
{
	const struct histogram *histogram = &stats_series(page->item->stats, page->op)->histogram;

	print_heading(page, "Histogram of %s%s in stage %s", op_name(page->op),
		      page->op == ANY_OP ? " ops" : "",
		      stage_table[place_stage(page->item->place)].name);
	if (!top_model_measures(page->model, page->item->place, page->op))
		fputs("This histogram is not measured.\n", page->stream);
	else if (!histogram_count(histogram))
		fputs("No I/O completed in this interval.\n", page->stream);
	bars_print(page->stream, histogram);
}

static void print_members(const struct page *page)
{
	const struct md_array *md = md_arrays_find_diskseq(&page->model->sample.window.node.arrays,
							   page->disk->state.diskseq);
	const struct array_health *array = md ? &md->health : NULL;
	struct table table = { 0 };

	if (!array)
		return;
	print_heading(page, "Members: %u slots, %u missing", array->slots, array->missing);
	table_left_column(&table, "NAME");
	table_right_column(&table, "SLOT");
	table_left_column(&table, "ROLE");
	for (size_t i = 0; i < array->member_count; i++) {
		const struct array_member *member = &array->members[i];

		table_cell(&table, member->name);
		table_cell(&table, member->slot == NO_SLOT
					   ? "-"
					   : format_count((uint64_t)member->slot).text);
		table_cell(&table, member_state_name(member));
	}
	table_finish(&table, page->stream, (size_t)page->frame->width);
}

static void print_page(const struct page *page)
{
	static const struct node no_disks;
	struct snapshot own;

	gather_rows(page, &own);
	print_identity(page);
	print_problems(page);
	print_history(page);
	print_stages(page, &own);
	troubles_print(page->stream, &own, &no_disks);
	mirrors_print(page->stream, &own);
	print_histogram(page);
	if (page->disk->kind == DISK_MD) {
		print_members(page);
	} else if (top_model_measures(page->model, page->item->place, ANY_OP)) {
		print_heading(page, "Queues, all ops");
		queue_table_print(page->stream, page->frame, page->disk);
	}
	snapshot_free(&own);
}

/* In this pane, the Left and Right keys move the cursor to another disk. */
static void step_to_neighbour(struct listing *listing, const struct frame *frame)
{
	struct controls moved = *frame->controls;

	moved.move_rows = moved.move_disks;
	moved.move_pages = 0;
	listing_scroll(listing, &moved, (size_t)frame->height);
	frame->controls->cursor = moved.cursor;
}

void draw_disk(struct frame *frame)
{
	struct controls *controls = frame->controls;
	const struct item *item;
	struct listing listing;
	struct text_pane text_pane;

	listing_make(frame->model, controls, controls->tab == PANE_QUEUES, &listing);
	if (controls->move_disks)
		step_to_neighbour(&listing, frame);
	controls->move_disks = 0;
	item = listing.count ? &listing.items[listing.selected] : NULL;
	text_pane_open(&text_pane);
	if (item && item->stats->diskseq == controls->cursor.diskseq) {
		const struct page page = {
			.frame = frame,
			.model = frame->model,
			.item = item,
			.disk = item->place->disk,
			.op = controls->op,
			.text_pane = &text_pane,
			.stream = text_pane.stream,
		};

		print_page(&page);
	} else {
		fputs("This disk is gone. Esc goes back.\n", text_pane.stream);
	}
	text_pane_draw(&text_pane, frame);
	listing_free(&listing);
}
