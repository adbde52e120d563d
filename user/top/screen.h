/* SPDX-License-Identifier: MIT */
#pragma once

#include "top/controls.h"
#include "top/filter_feed.h"
#include "top/model.h"

enum playback {
	PLAYBACK_LIVE,
	PLAYBACK_RECORDING,
	PLAYBACK_ENDED, /* a recording at its last interval */
	PLAYBACK_HISTORY,
	PLAYBACK_HISTORY_ENDED,
};

/* Draws and shows it all. `filter` is NULL for a recording. */
void screen_draw(const struct top_model *model, const struct filter_feed *filter,
		 enum playback playback, struct controls *controls);
