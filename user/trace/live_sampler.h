/* SPDX-License-Identifier: MIT */
/*
 * Readings of a running trace for a live view. With every stage on, 24 drives with 128 queues each
 * fill 25,000 histograms, and tracer_read() would make a row of each. A sampler reads only those
 * that are on the screen at every interval, and the rest once in a longer window.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/queue_loads.h"
#include "model/window.h"
#include "trace/tracer.h"

/* One interval. All zeros is an empty one. */
struct live_sample {
	struct window window;
	bool has_queues;
	struct queue_loads loads;
	/*
	 * `array` and `device` cover every disk. Other stages cover all, or only the watched disk.
	 */
	bool has_all_stages;
	uint64_t watched_diskseq;
};

void live_sample_free(struct live_sample *sample);

/* All zeros at first. The first reading of each kind covers the time since the trace began. */
struct live_sampler {
	struct snapshot last_sample, window_start; /* cumulative */
	struct queue_totals *drives;
	size_t drive_count;
	uint64_t watched_diskseq;
};

/* From the next sample on, every stage is read for the disk `watched_diskseq` (0 for none). */
int live_sampler_read_sample(struct live_sampler *sampler, struct tracer *tracer,
			     uint64_t watched_diskseq, struct live_sample *sample,
			     struct error *error);

/* Every stage since the window began, and `device` by queue. Free `window` whatever the result. */
int live_sampler_read_window(struct live_sampler *sampler, struct tracer *tracer,
			     bool begins_another, struct snapshot *window, struct error *error);

void live_sampler_free(struct live_sampler *sampler);
