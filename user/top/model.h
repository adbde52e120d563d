/* SPDX-License-Identifier: MIT */
/* All that `top` can show at one moment. It owns everything, so it can stand still in a pause. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "checks/diagnose.h"
#include "trace/device_tree.h"
#include "trace/live_sampler.h"

#define HISTORY_LENGTH 60
#define NO_SAMPLES UINT8_MAX /* in place of a bucket */

enum percentile {
	P50,
	P99,
	P999,
	PERCENTILES,
};

extern const char *const percentile_names[PERCENTILES];

/* One op of a disk, or all of them. */
struct series {
	struct histogram histogram;		      /* of the last interval */
	uint8_t history[PERCENTILES][HISTORY_LENGTH]; /* buckets, the newest first */
};

/* A disk in its own stage, `array` or `device`. */
struct gauge {
	uint64_t diskseq;
	struct series series[1 + OP_COUNT]; /* use gauge_series() */
	struct inflight inflight;
	uint64_t errors, failovers; /* since the start */
};

/* All zeros at first. */
struct top_model {
	char hostname[sizeof(((struct node *)0)->hostname)];
	uint32_t features;
	struct device_tree tree;
	struct live_sample sample;
	GArray *gauges; /* of struct gauge; NULL before the first interval */
	uint64_t interval_count;
	bool lacks_devices, lacks_ops; /* a recording's rows can be merged */

	uint64_t lost[LOST_COUNT]; /* since the start */
	struct strings coverage_warnings;

	/* A longer span, with every stage. Its length is 0 until the first has been judged. */
	struct snapshot window;
	struct diagnosis diagnosis;
};

/* Takes over `sample`, and leaves it empty. */
void top_model_advance(struct top_model *model, struct live_sample *sample);
void top_model_free(struct top_model *model);

/* Every place of the device tree has one. */
const struct gauge *top_model_gauge(const struct top_model *model, const struct place *place);
/* `op` may be ANY_OP. */
const struct series *gauge_series(const struct gauge *gauge, int op);
/* If not, its figures are unknown, and not 0. */
bool top_model_measures(const struct top_model *model, const struct place *place, int op);

double top_model_rate(const struct top_model *model, uint64_t amount);
uint64_t top_model_lost(const struct top_model *model);
