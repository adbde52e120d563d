/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdlib.h>

#include "util/array_size.h"

/*
 * Returns `items` with room for one more than `count`, or NULL with `items` intact. Capacity
 * doubles at powers of two, so the caller need not store it.
 */
static inline void *vector_grow(void *items, size_t count, size_t item_size)
{
	if (count & (count - 1))
		return items;
	return reallocarray(items, count ? 2 * count : 1, item_size);
}
