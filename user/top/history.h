/* SPDX-License-Identifier: MIT */
/* Histories as levels on a logarithmic scale, which several of them can share. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* In buckets. */
struct history_scale {
	uint32_t lowest, highest;
};

#define EMPTY_HISTORY_SCALE ((struct history_scale){ UINT32_MAX, 0 })

void history_widen(struct history_scale *scale, const uint8_t *history, size_t length);
/* Fills `levels`, oldest first. Call history_widen() with this history before. */
void history_levels(struct history_scale scale, const uint8_t *history, size_t length,
		    uint8_t *levels);
