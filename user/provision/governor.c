// SPDX-License-Identifier: MIT
#include "provision/governor.h"

#include <math.h>

/* Under 1%, since the tick that overdraws the budget is seen only afterwards. */
#define SLOW_SHARE 0.008
#define SAVINGS_TICKS 100 /* the most credit is what this many earn */
#define DEBT_TICKS 600	  /* a minute's: an outage is not held against the rebuild for ever */
#define CALM_TICKS 10	  /* before full speed is tried; doubled by each try that fails */
#define MAX_DOUBLINGS 6

const char *gear_name(enum gear gear)
{
	static const char *const names[GEARS] = { "floor", "yielding", "full" };

	return names[gear];
}

uint64_t governor_count_slow(const struct histogram *histogram, uint64_t target_ns)
{
	uint64_t slow = 0;

	for (uint32_t i = 0; i < BUCKET_COUNT; i++)
		if (bucket_upper_ns(i) > target_ns)
			slow += histogram->buckets[i];
	return slow;
}

static enum gear choose_gear(struct governor *governor, double most_credit)
{
	bool has_lasted = governor->ticks_in_gear >= SAVINGS_TICKS;

	if (governor->gear == GEAR_FULL) {
		if (has_lasted)
			governor->failed_tries = 0;
		if (governor->credit >= most_credit / 2)
			return GEAR_FULL;
		governor->failed_tries += governor->failed_tries < MAX_DOUBLINGS;
	}
	if (governor->credit < 0)
		return GEAR_FLOOR;
	return governor->calm_ticks >= (uint32_t)CALM_TICKS << governor->failed_tries
		       ? GEAR_FULL
		       : GEAR_YIELDING;
}

void governor_tick(struct governor *governor, const struct histogram *ended, uint64_t span_ns)
{
	double count = (double)histogram_count(ended), earned;
	double slow = (double)governor_count_slow(ended, governor->target_ns);
	enum gear gear;

	histogram_merge(&governor->foreground, ended);
	governor->ns_in_gear[governor->gear] += span_ns;
	governor->ticks_in_gear++;

	/* When the load ends, this decays, and credit and debt with it. */
	governor->ios_per_tick += (count - governor->ios_per_tick) / CALM_TICKS;
	if (governor->ios_per_tick < 1e-3)
		governor->ios_per_tick = 0;
	earned = SLOW_SHARE * governor->ios_per_tick;
	governor->credit =
		fmax(fmin(governor->credit + SLOW_SHARE * count - slow, SAVINGS_TICKS * earned),
		     -DEBT_TICKS * earned);
	governor->calm_ticks =
		governor->credit >= SAVINGS_TICKS * earned * 3 / 4 ? governor->calm_ticks + 1 : 0;

	gear = choose_gear(governor, SAVINGS_TICKS * earned);
	if (gear != governor->gear)
		governor->ticks_in_gear = 0;
	governor->gear = gear;
}
