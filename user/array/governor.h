/* SPDX-License-Identifier: MIT */
/*
 * How fast a rebuild may go. A p99 target lets 1% of the foreground's I/Os be slower; that is a
 * budget, and the governor spends it. docs/rebuild.md has the reasons.
 */
#pragma once

#include "model/histogram.h"
#include "util/clock.h"

#define GOVERNOR_TICK_NS (100 * NS_PER_MS)

/* In KiB/s as md counts them: of each member, but of the whole array in RAID-10's resync and check.
 */
struct sync_speeds {
	uint64_t least, most;
};

/* All zeros at first, but for the first two. */
struct governor {
	uint64_t target_ns;
	struct sync_speeds bounds; /* the floor and the ceiling */

	double speed;
	double credit;			/* slow I/Os that may yet happen; negative is a debt */
	double usual_ios;		/* per tick */
	double recent_ios, recent_slow; /* likewise, over a shorter time */
	uint32_t idle_ticks;

	struct histogram foreground; /* all of it */
	uint64_t steered_ns, at_floor_ns;
};

/* I/Os that may have taken longer than the target: its own bucket counts as slow. */
uint64_t governor_count_slow(const struct histogram *histogram, uint64_t target_ns);
/* Takes the reads and writes that ended during a tick, and md's own figure for its speed. */
void governor_tick(struct governor *governor, const struct histogram *ended, uint64_t span_ns,
		   uint64_t measured_kib_per_s);
/* What sync_speed_min and _max are to be now. */
struct sync_speeds governor_limits(const struct governor *governor);
