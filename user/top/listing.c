// SPDX-License-Identifier: MIT
#include "top/listing.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *measure_name(enum measure measure)
{
	static const char *const names[MEASURE_FIELD] = { "DEVICE", "IOPS", "B/s",  "DEPTH",
							  "P50",    "P99",  "P99.9" };

	return measure < MEASURE_FIELD ? names[measure] : measure_field(measure)->column;
}

static double field_of(const struct top_model *model, const struct item *item, enum measure measure)
{
	const struct window *window = &model->sample.window;
	const bool knows_inflight =
		window->snapshot.knows_inflight && item->place->disk->kind != DISK_MD;
	const struct device_parts parts =
		device_parts_find(&window->node, item->stats->diskseq,
				  knows_inflight ? &item->stats->inflight : NULL);

	return device_field_shown(measure_field(measure), &parts);
}

double measure_of(const struct top_model *model, const struct item *item, enum measure measure,
		  int op)
{
	const struct series *series = stats_series(item->stats, op);
	uint8_t bucket;

	if (measure >= MEASURE_FIELD)
		return field_of(model, item, measure);
	if (measure == MEASURE_NAME || !top_model_measures(model, item->place, op))
		return -1;
	if (measure == MEASURE_IOPS)
		return top_model_rate(model, histogram_count(&series->histogram));
	if (measure == MEASURE_BYTES)
		return top_model_rate(model, series->histogram.bytes);
	if (measure == MEASURE_DEPTH)
		return top_model_rate(model, series->histogram.sum_ns) / NS_PER_S;
	bucket = series->history[measure - MEASURE_P50][0];
	return bucket == NO_SAMPLES ? -1 : bucket;
}

struct figure measure_text(enum measure measure, double value)
{
	if (value < 0)
		return (struct figure){ "-" };
	if (measure == MEASURE_IOPS || measure == MEASURE_DEPTH)
		return format_number(value);
	if (measure == MEASURE_BYTES)
		return format_bytes(value);
	return measure >= MEASURE_FIELD ? device_field_format(measure_field(measure), value)
					: format_bucket((uint32_t)value);
}

static bool matches(const struct place *place, const char *search)
{
	return strcasestr(place->label.text, search) || strcasestr(place->disk->serial, search) ||
	       strcasestr(place->disk->model, search);
}

/* If an array matches, all its members are listed. If a member matches, its array is listed. */
static void add_group(const struct top_model *model, const struct controls *controls,
		      const struct place *head, struct listing *listing)
{
	const struct place *end = model->tree.places + model->tree.count;
	bool takes_all = matches(head, controls->search);
	size_t first = listing->count;
	double highest = -1;

	for (const struct place *place = head; place == head || (place < end && place->array);
	     place++) {
		struct item item = { place, top_model_stats(model, place), .head = head };

		if (place != head && !takes_all && !matches(place, controls->search))
			continue;
		item.value = measure_of(model, &item, controls->sort, controls->op);
		highest = fmax(highest, item.value);
		listing->items[listing->count++] = item;
	}
	if (!takes_all && listing->count == first + 1)
		listing->count = first;
	for (size_t i = first; i < listing->count; i++)
		listing->items[i].head_value = highest;
}

/* Without their arrays, drives are sorted as one list, each once. */
static void keep_drives(const struct top_model *model, struct listing *listing)
{
	size_t kept = 0;

	for (size_t i = 0; i < listing->count; i++) {
		struct item item = listing->items[i];
		bool is_wanted = item.place->disk->kind != DISK_MD;

		for (size_t j = 0;
		     j < kept && is_wanted && !device_tree_is_first(&model->tree, item.place); j++)
			is_wanted = listing->items[j].stats != item.stats;
		item.head = item.place;
		item.head_value = item.value;
		if (is_wanted)
			listing->items[kept++] = item;
	}
	listing->count = kept;
}

static int rank(double a_value, const struct place *a, double b_value, const struct place *b)
{
	if (a_value != b_value)
		return a_value > b_value ? -1 : 1;
	return (a > b) - (a < b);
}

static int compare_items(const void *left, const void *right, void *is_reversed)
{
	const struct item *a = left, *b = right;
	int sign = *(bool *)is_reversed ? -1 : 1;

	if (a->head != b->head)
		return sign * rank(a->head_value, a->head, b->head_value, b->head);
	if (a->place == a->head || b->place == b->head)
		return (b->place == b->head) - (a->place == a->head);
	return sign * rank(a->value, a->place, b->value, b->place);
}

static struct cursor cursor_of(const struct place *place)
{
	return (struct cursor){ place->disk->state.diskseq,
				place->array ? place->array->state.diskseq : 0 };
}

/* Returns the index of the same place, or else of the same disk, or else 0. */
static size_t find_cursor(const struct listing *listing, struct cursor wanted)
{
	size_t found = 0;

	for (size_t i = 0; i < listing->count; i++) {
		struct cursor cursor = cursor_of(listing->items[i].place);

		if (cursor.diskseq == wanted.diskseq &&
		    cursor.array_diskseq == wanted.array_diskseq)
			return i;
		if (cursor.diskseq == wanted.diskseq)
			found = i;
	}
	return found;
}

void listing_make(const struct top_model *model, const struct controls *controls, bool only_drives,
		  struct listing *listing)
{
	bool is_reversed = controls->is_reversed;

	*listing = (struct listing){ .items = g_new0(struct item, model->tree.count) };
	if (!model->tree.count)
		return;
	for (size_t i = 0; i < model->tree.count; i++)
		if (!model->tree.places[i].array)
			add_group(model, controls, &model->tree.places[i], listing);
	if (only_drives)
		keep_drives(model, listing);
	qsort_r(listing->items, listing->count, sizeof(struct item), compare_items, &is_reversed);
	listing->selected = controls->follows_cursor ? find_cursor(listing, controls->cursor) : 0;
}

void listing_free(struct listing *listing)
{
	g_free(listing->items);
}

void listing_scroll(struct listing *listing, struct controls *controls, size_t rows)
{
	size_t first = controls->first_place, selected;

	if (!listing->count) {
		controls_take_move(controls, 0, rows, 0);
		controls->cursor = (struct cursor){ 0 };
		return;
	}
	selected = controls_take_move(controls, listing->selected, rows, listing->count - 1);
	if (selected != listing->selected)
		controls->follows_cursor = selected > 0;
	if (first + rows > listing->count)
		first = listing->count > rows ? listing->count - rows : 0;
	if (selected < first)
		first = selected;
	if (selected >= first + rows)
		first = selected + 1 - rows;
	listing->selected = selected;
	listing->first = controls->first_place = first;
	listing->end = first + rows < listing->count ? first + rows : listing->count;
	controls->cursor = cursor_of(listing->items[selected].place);
}
