/* SPDX-License-Identifier: MIT */
/* All that `top` can show at one moment. It owns its data, so nothing changes during a pause. */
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
struct disk_stats {
	uint64_t diskseq;
	struct series series[1 + OP_COUNT]; /* use stats_series() */
	struct inflight inflight;
	uint64_t errors, failovers; /* since the start */
};

/* Slow operations are rare, so they are kept for one to two such spans. */
#define OPERATIONS_NS (60 * NS_PER_S)

struct recent_operations {
	struct operation_log log;
	uint64_t span_ns;
};

/* All zeros at first. */
struct top_model {
	char hostname[sizeof(((struct node *)0)->hostname)];
	uint32_t features;
	struct device_tree tree;
	struct live_sample sample;
	GArray *disks; /* of struct disk_stats; NULL before the first interval */
	uint64_t interval_count;
	bool lacks_devices, lacks_ops; /* a recording's rows can be merged */

	struct recent_operations earlier_operations, operations;

	uint64_t lost[LOST_COUNT]; /* since the start */
	struct strings coverage_warnings;
	char notice[160]; /* shown in place of the pane's status line */

	/* A longer span, with every stage. Its length is 0 until the rules have first run. */
	struct snapshot window;
	struct diagnosis diagnosis;
};

/* Takes over `sample`, and leaves it empty. */
void top_model_advance(struct top_model *model, struct live_sample *sample);
void top_model_free(struct top_model *model);

/* Never NULL for a place of the model's device tree. */
const struct disk_stats *top_model_stats(const struct top_model *model, const struct place *place);
/* `op` may be ANY_OP. */
const struct series *stats_series(const struct disk_stats *stats, int op);
/* If this returns false, the disk's figures are unknown rather than 0. */
bool top_model_measures(const struct top_model *model, const struct place *place, int op);

double top_model_rate(const struct top_model *model, uint64_t amount);
uint64_t top_model_lost(const struct top_model *model);
