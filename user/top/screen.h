/* SPDX-License-Identifier: MIT */
#pragma once

#include "top/controls.h"
#include "top/filter_feed.h"
#include "top/model.h"

enum source {
	SOURCE_LIVE,
	SOURCE_RECORDING,
	SOURCE_ENDED, /* a recording at its last interval */
};

/* Draws and shows it all. `filter` is NULL for a recording. Fails only for lack of memory. */
int screen_draw(const struct top_model *model, const struct filter_feed *filter, enum source source,
		struct controls *controls);
