/* SPDX-License-Identifier: MIT */
/* Which slots of an array protect each other, by its level, its layout and its bad blocks. */
#pragma once

#include "model/arrays.h"

/* Some of the array's data can be read as long as `needed` of these slots can. */
struct copy_set {
	uint32_t count, needed;
	/* For a range with bad blocks, its length; the bad slots are then left out. Otherwise 0. */
	uint64_t bad_sectors;
	uint16_t slots[MAX_ARRAY_SLOTS];
};

typedef void copy_set_visitor(const struct copy_set *set, void *context);

/* False for a level or layout that is not known; then nothing is visited. */
bool array_copies_are_known(const struct md_array *array);
void array_copies_visit(const struct md_array *array, copy_set_visitor *visit, void *context);
/* Visits the ranges that have bad blocks. False if some cannot be located, as during a reshape. */
bool array_copies_visit_bad(const struct md_array *array, copy_set_visitor *visit, void *context);
