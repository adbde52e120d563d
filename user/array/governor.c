// SPDX-License-Identifier: MIT
#include "array/governor.h"

#include <math.h>

/* Less than 1%, because slow I/Os are seen only after they have happened. */
#define SLOW_SHARE 0.008

#define RECENT_TICKS 20
#define AVERAGE_TICKS 100 /* credit is also capped at what this many ticks earn */
/* caps the debt, so that an outage does not slow the rebuild for ever */
#define DEBT_TICKS 3000
#define IDLE_TICKS 50 /* a shorter pause in I/O may be caused by the rebuild */

/*
 * Factors per tick. md averages its speed over half a minute, and runs flat out to catch up with a
 * higher limit, so the limit must rise slowly.
 */
#define RISE 1.003
#define IDLE_RISE 1.1
#define FALL 0.98
/* A limit far above md's real speed would take long to fall to where it has any effect. */
#define MAX_HEADROOM 4

uint64_t governor_count_slow(const struct histogram *histogram, uint64_t target_ns)
{
	uint64_t slow = 0;

	for (uint32_t i = 0; i < BUCKET_COUNT; i++)
		if (bucket_upper_ns(i) > target_ns)
			slow += histogram->buckets[i];
	return slow;
}

static void update_budget(struct governor *governor, double count, double slow)
{
	double earned;

	governor->idle_ticks =
		count > 0 ? 0 : governor->idle_ticks + (governor->idle_ticks < IDLE_TICKS);
	governor->recent_ios += (count - governor->recent_ios) / RECENT_TICKS;
	governor->recent_slow += (slow - governor->recent_slow) / RECENT_TICKS;
	governor->average_ios += (count - governor->average_ios) / AVERAGE_TICKS;
	earned = SLOW_SHARE * fmax(governor->average_ios, governor->recent_ios);
	governor->credit =
		fmax(fmin(governor->credit + SLOW_SHARE * count - slow, AVERAGE_TICKS * earned),
		     -DEBT_TICKS * earned);
}

static double choose_speed(const struct governor *governor, double speed, double measured)
{
	double allowance = SLOW_SHARE * governor->recent_ios;

	if (governor->idle_ticks >= IDLE_TICKS)
		return speed * IDLE_RISE;
	/* If the limit is below its average speed, md pauses until the average has fallen. */
	if (governor->credit < 0 && governor->recent_slow > allowance / 2)
		return fmin(speed, measured) * FALL;
	if (governor->credit < 0 || governor->recent_slow > allowance)
		return speed;
	return fmin(speed * RISE, MAX_HEADROOM * measured);
}

void governor_tick(struct governor *governor, const struct histogram *ended, uint64_t span_ns,
		   uint64_t measured_kib_per_s)
{
	double floor = (double)governor->bounds.least, speed = fmax(governor->speed, floor);

	histogram_merge(&governor->foreground, ended);
	governor->paced_ns += span_ns;
	governor->at_floor_ns += speed <= floor ? span_ns : 0;
	update_budget(governor, (double)histogram_count(ended),
		      (double)governor_count_slow(ended, governor->target_ns));
	speed = choose_speed(governor, speed, (double)measured_kib_per_s);
	/* Up to twice the ceiling, so that the lower limit reaches it too. */
	governor->speed = fmax(fmin(speed, 2 * (double)governor->bounds.most), floor);
}

/*
 * Between the two limits, md yields to foreground I/O by itself, which gives the most speed for the
 * least latency.
 */
struct sync_speeds governor_limits(const struct governor *governor)
{
	double floor = (double)governor->bounds.least, ceiling = (double)governor->bounds.most;

	return (struct sync_speeds){ (uint64_t)fmax(governor->speed / 2, floor),
				     (uint64_t)fmin(fmax(governor->speed, floor), ceiling) };
}
