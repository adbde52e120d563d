/* SPDX-License-Identifier: MIT */
/*
 * Chooses the speed of a rebuild. A p99 target allows 1% of the foreground I/Os to be slower. The
 * governor treats that as a budget, and speeds up the rebuild while budget is left. See
 * docs/rebuild.md.
 */
#pragma once

#include "model/histogram.h"
#include "util/clock.h"

#define GOVERNOR_TICK_NS (100 * NS_PER_MS)

/*
 * In KiB/s as md counts them: for each member, except in RAID-10's resync and check, where they are
 * for the whole array.
 */
struct sync_speeds {
	uint64_t least, most;
};

/* Set `target_ns` and `bounds`, and zero the rest. */
struct governor {
	uint64_t target_ns;
	struct sync_speeds bounds; /* the floor and the ceiling */

	double speed;
	double credit;			/* slow I/Os still allowed; negative if overspent */
	double average_ios;		/* per tick */
	double recent_ios, recent_slow; /* likewise, over a shorter time */
	uint32_t idle_ticks;

	struct histogram foreground; /* every read and write since the start */
	uint64_t paced_ns, at_floor_ns;
};

/* Counts the I/Os that may have taken longer than the target, including the target's bucket. */
uint64_t governor_count_slow(const struct histogram *histogram, uint64_t target_ns);
/* Takes the reads and writes that ended during a tick, and md's own figure for its speed. */
void governor_tick(struct governor *governor, const struct histogram *ended, uint64_t span_ns,
		   uint64_t measured_kib_per_s);
/* The values to write to sync_speed_min and sync_speed_max now. */
struct sync_speeds governor_limits(const struct governor *governor);
