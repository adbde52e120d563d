/* SPDX-License-Identifier: MIT */
/* The XDP filter's state and counters. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "export/metrics.h"
#include "filter/status.h"

/*
 * The last reading, which is reused while a command holds the filter's lock. It keeps no
 * descriptor: that would keep the filter attached after its pins were removed. All zeros at first.
 */
struct filter_reading {
	uint64_t busy_since_ns;
	bool is_known;
	bool enforce, is_drifted;
	bool is_saved_hidden; /* the saved state is not visible, so drift is unknown */
	uint64_t trial_left_ns;
	size_t prefix_count;
	struct policy_hash hash, saved_hash;
	const char *saved_mode;
	struct strings interfaces;
	struct bypasses unfiltered;
	struct filter_counts counts;
	struct peers peers;
	bool has_uses;
};

/* After a failure, the reading is either unknown or lacks only the saved state. */
int filter_reading_update(struct filter_reading *reading, const struct filter_places *places,
			  struct error *error);
void filter_reading_free(struct filter_reading *reading);

void filter_metrics_add(struct metrics *metrics, const struct filter_reading *reading,
			bool with_initiators);
