// SPDX-License-Identifier: MIT
#include "array/governor.h"

#include <math.h>

/* Under 1%, since what overdraws the budget is seen only afterwards. */
#define SLOW_SHARE 0.008

#define RECENT_TICKS 20
#define USUAL_TICKS 100 /* the most credit is what this many earn, too */
#define DEBT_TICKS 3000 /* an outage is not held against the rebuild for ever */
#define IDLE_TICKS 50	/* a shorter silence may be the rebuild's doing */

/* Per tick. md makes up at once for half a minute at a higher limit, so a rise must be gentle. */
#define RISE 1.003
#define IDLE_RISE 1.1
#define FALL 0.98
/* A limit far above what md does would take long to bring down to where it bites. */
#define MOST_HEADROOM 4

uint64_t governor_count_slow(const struct histogram *histogram, uint64_t target_ns)
{
	uint64_t slow = 0;

	for (uint32_t i = 0; i < BUCKET_COUNT; i++)
		if (bucket_upper_ns(i) > target_ns)
			slow += histogram->buckets[i];
	return slow;
}

static void keep_accounts(struct governor *governor, double count, double slow)
{
	double earned;

	governor->idle_ticks =
		count > 0 ? 0 : governor->idle_ticks + (governor->idle_ticks < IDLE_TICKS);
	governor->recent_ios += (count - governor->recent_ios) / RECENT_TICKS;
	governor->recent_slow += (slow - governor->recent_slow) / RECENT_TICKS;
	governor->usual_ios += (count - governor->usual_ios) / USUAL_TICKS;
	earned = SLOW_SHARE * fmax(governor->usual_ios, governor->recent_ios);
	governor->credit =
		fmax(fmin(governor->credit + SLOW_SHARE * count - slow, USUAL_TICKS * earned),
		     -DEBT_TICKS * earned);
}

static double choose_speed(const struct governor *governor, double speed, double measured)
{
	double allowance = SLOW_SHARE * governor->recent_ios;

	if (governor->idle_ticks >= IDLE_TICKS)
		return speed * IDLE_RISE;
	/* Below its average, md stops until that has come down. */
	if (governor->credit < 0 && governor->recent_slow > allowance / 2)
		return fmin(speed, measured) * FALL;
	if (governor->credit < 0 || governor->recent_slow > allowance)
		return speed;
	return fmin(speed * RISE, MOST_HEADROOM * measured);
}

void governor_tick(struct governor *governor, const struct histogram *ended, uint64_t span_ns,
		   uint64_t measured_kib_per_s)
{
	double floor = (double)governor->bounds.least, speed = fmax(governor->speed, floor);

	histogram_merge(&governor->foreground, ended);
	governor->steered_ns += span_ns;
	governor->at_floor_ns += speed <= floor ? span_ns : 0;
	keep_accounts(governor, (double)histogram_count(ended),
		      (double)governor_count_slow(ended, governor->target_ns));
	speed = choose_speed(governor, speed, (double)measured_kib_per_s);
	/* Up to twice the ceiling, so that the lower limit reaches it too. */
	governor->speed = fmax(fmin(speed, 2 * (double)governor->bounds.most), floor);
}

/* Between the two, md yields to the foreground by itself, which is the cheapest way to be fast. */
struct sync_speeds governor_limits(const struct governor *governor)
{
	double floor = (double)governor->bounds.least, ceiling = (double)governor->bounds.most;

	return (struct sync_speeds){ (uint64_t)fmax(governor->speed / 2, floor),
				     (uint64_t)fmin(fmax(governor->speed, floor), ceiling) };
}
