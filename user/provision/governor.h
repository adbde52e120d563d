/* SPDX-License-Identifier: MIT */
/*
 * How hard a rebuild may push. A p99 target lets 1% of the foreground's I/Os be slower; that is a
 * budget, and the governor spends it. docs/rebuild.md has the reasons.
 */
#pragma once

#include "base/clock.h"
#include "trace/snapshot.h"

#define GOVERNOR_TICK_NS (100 * NS_PER_MS)

enum gear {
	GEAR_FLOOR,    /* both limits at the floor */
	GEAR_YIELDING, /* the floor and the ceiling: under load, md syncs one request at a time */
	GEAR_FULL,     /* both at the ceiling */
	GEARS,
};

/* All zeros at first, but for the target. */
struct governor {
	uint64_t target_ns;
	enum gear gear;
	double credit;	     /* slow I/Os that may yet happen */
	double ios_per_tick; /* lately */
	uint32_t calm_ticks, failed_tries, ticks_in_gear;

	struct histogram foreground; /* all of it */
	uint64_t ns_in_gear[GEARS];
};

const char *gear_name(enum gear gear);

/* I/Os that may have taken longer than the target: its own bucket counts as slow. */
uint64_t governor_count_slow(const struct histogram *histogram, uint64_t target_ns);
/* Takes the reads and writes that ended during a tick, and chooses the gear for the next. */
void governor_tick(struct governor *governor, const struct histogram *ended, uint64_t span_ns);
