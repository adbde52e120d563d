/* SPDX-License-Identifier: MIT */
/* The device tree as the user has searched and sorted it, with the cursor and the part that is in
 * view.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "top/controls.h"
#include "top/model.h"

struct item {
	const struct place *place;
	const struct disk_stats *stats;
	const struct place *head; /* its array's place, or its own */
	double value, head_value; /* of the measure that is sorted by */
};

struct listing {
	struct item *items;
	size_t count;
	size_t selected;
	size_t first, end; /* those in view */
};

/* Members stay below their array. The group is sorted by its highest value. */
void listing_make(const struct top_model *model, const struct controls *controls, bool only_drives,
		  struct listing *listing);
void listing_free(struct listing *listing);
/* Makes the move that the keys asked for, and scrolls so that the cursor is among `rows`. */
void listing_scroll(struct listing *listing, struct controls *controls, size_t rows);

const char *measure_name(enum measure measure);
/* Negative if it is not known. A percentile is its bucket. */
double measure_of(const struct top_model *model, const struct item *item, enum measure measure,
		  int op);
struct figure measure_text(enum measure measure, double value);
