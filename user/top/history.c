// SPDX-License-Identifier: MIT
#include "top/history.h"

#include "top/model.h"
#include "top/terminal.h"

/* A level is at least a factor of two, so that a steady drive's noise does not look like an event.
 */
#define MIN_SPAN (LEVELS * BUCKETS_PER_OCTAVE)

void history_widen(struct history_scale *scale, const uint8_t *history, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (history[i] == NO_SAMPLES)
			continue;
		if (history[i] < scale->lowest)
			scale->lowest = history[i];
		if (history[i] > scale->highest)
			scale->highest = history[i];
	}
}

void history_levels(struct history_scale scale, const uint8_t *history, size_t length,
		    uint8_t *levels)
{
	uint32_t span = scale.highest + 1 - scale.lowest;

	span = span > MIN_SPAN ? span : MIN_SPAN;
	for (size_t i = 0; i < length; i++) {
		uint32_t level = (history[i] - scale.lowest) * LEVELS / span;

		levels[length - 1 - i] = (uint8_t)(history[i] == NO_SAMPLES ? LEVEL_BLANK : level);
	}
}
