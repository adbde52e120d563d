/* SPDX-License-Identifier: MIT */
/* The filter's status, read at each interval, and its frames per second. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "filter/status.h"

/* Initialize `places`, and zero the rest. */
struct filter_feed {
	struct filter_places places;
	struct filter_status status;
	bool has_status;
	struct error failure; /* of the last reading, or empty */
	uint64_t read_ns;

	bool has_rates; /* between the last two readings */
	double frames_per_s[FILTER_VERDICTS];
};

/* While a command is changing the filter, the last status stays. */
void filter_feed_read(struct filter_feed *feed);
/* Frees the status and closes the filter's maps. The feed can be read again afterwards. */
void filter_feed_drop(struct filter_feed *feed);
