// SPDX-License-Identifier: MIT
/* The governor against a model of md's throttle, and of what a rebuild does to a load. */
#include <math.h>

#include "array/governor.h"
#include "support.h"
#include "util/array_size.h"

#define TARGET_NS 1000000
#define FLOOR 20000
#define DRIVE_KIB_PER_TICK 200000.0
#define HOUR_TICKS 36000
#define WINDOW_TICKS 300
#define SLEEP_TICKS 5

/* The share of its I/Os that are slow: always, and while md is at work. */
struct load {
	double ios, always, in_sync;
};

struct model {
	struct governor governor;
	double window[WINDOW_TICKS], window_kib, synced_kib;
	size_t ticks, wakes_at;
};

static struct model model;

static void begin(void)
{
	model = (struct model){ .governor = { TARGET_NS, .bounds = { FLOOR, 5000000 } } };
}

/* md goes flat out until its average is over the limit, and then sleeps for half a second. */
static void run_for(size_t ticks, struct load load)
{
	for (; ticks--; model.ticks++) {
		double seconds = fmin((double)model.ticks + 1, WINDOW_TICKS) / 10, *oldest, kib = 0;
		struct histogram ended = { 0 };

		oldest = &model.window[model.ticks % WINDOW_TICKS];
		model.window_kib -= *oldest;
		if (model.ticks >= model.wakes_at) {
			kib = (double)governor_limits(&model.governor).most * seconds -
			      model.window_kib;
			kib = fmax(fmin(kib, DRIVE_KIB_PER_TICK), 0);
			model.wakes_at = model.ticks + (kib < DRIVE_KIB_PER_TICK ? SLEEP_TICKS : 1);
		}
		*oldest = kib;
		model.window_kib += kib;
		model.synced_kib += kib;
		ended.buckets[BUCKET_COUNT - 20] =
			(uint64_t)(load.ios *
				   fmin(load.always + load.in_sync * kib / DRIVE_KIB_PER_TICK, 1));
		ended.buckets[20] = (uint64_t)load.ios - ended.buckets[BUCKET_COUNT - 20];
		governor_tick(&model.governor, &ended, GOVERNOR_TICK_NS,
			      (uint64_t)(fmax(model.window_kib, 0) / seconds));
	}
}

static double share_of_drive(void)
{
	return model.synced_kib / (double)model.ticks / DRIVE_KIB_PER_TICK;
}

static void it_keeps_the_target_at_most_of_the_speed_that_allows(void **state)
{
	static const struct load loads[] = {
		{ 200000, 0, 0.005 },	 { 200000, 0, 0.02 },
		{ 200000, 0, 0.1 },	 { 200000, 0, 0.5 },
		{ 200000, 0.003, 0.05 }, { 200000, 0.002, 0.3 },
		{ 5000, 0, 0.05 },	 { 0, 0, 0 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(loads); i++) {
		double best = fmin((0.01 - loads[i].always) / loads[i].in_sync, 1);

		begin();
		run_for(HOUR_TICKS, loads[i]);
		if (share_of_drive() < 0.65 * best ||
		    governor_count_slow(&model.governor.foreground, TARGET_NS) * 100 >
			    histogram_count(&model.governor.foreground))
			fail_msg(
				"load %zu: %g of the drive, where %g is possible, and %llu slow I/Os",
				i, share_of_drive(), best,
				(unsigned long long)governor_count_slow(&model.governor.foreground,
									TARGET_NS));
	}
}

static void a_target_out_of_reach_leaves_the_floor_and_is_not_held_against_it_for_ever(void **state)
{
	(void)state;
	begin();
	run_for(HOUR_TICKS, (struct load){ 1000, 1, 0 });
	assert_in_range(model.synced_kib / 3600, 0.95 * FLOOR, 1.05 * FLOOR);
	assert_int_equal(governor_limits(&model.governor).least, FLOOR);
	run_for(HOUR_TICKS / 6, (struct load){ 1000, 0, 0 });
	assert_true((double)governor_limits(&model.governor).least > 10 * DRIVE_KIB_PER_TICK);
}

static void a_load_that_arrives_stops_a_rebuild_at_full_speed_within_a_second(void **state)
{
	double before;

	(void)state;
	begin();
	run_for(1000, (struct load){ 0, 0, 0 });
	assert_int_equal(governor_limits(&model.governor).least, 5000000);
	before = model.synced_kib;
	run_for(50, (struct load){ 1000, 0, 0.5 });
	assert_true(model.synced_kib - before <= 10 * DRIVE_KIB_PER_TICK);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_keeps_the_target_at_most_of_the_speed_that_allows),
		cmocka_unit_test(
			a_target_out_of_reach_leaves_the_floor_and_is_not_held_against_it_for_ever),
		cmocka_unit_test(a_load_that_arrives_stops_a_rebuild_at_full_speed_within_a_second),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
