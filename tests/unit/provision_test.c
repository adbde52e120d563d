// SPDX-License-Identifier: MIT
#include "host/mdstat.h"
#include "provision/estimate.h"
#include "provision/redundancy.h"
#include "support.h"

/* The near layout deals each chunk's copies to the next slots, round and round. */
static bool has_all_data(uint32_t slots, uint32_t copies, uint32_t alive)
{
	for (uint32_t chunk = 0; chunk < slots; chunk++) {
		bool has_copy = false;

		for (uint32_t copy = 0; copy < copies; copy++)
			has_copy |= alive >> ((chunk * copies + copy) % slots) & 1;
		if (!has_copy)
			return false;
	}
	return true;
}

static int margin_by_trial(uint32_t slots, uint32_t copies, uint32_t alive)
{
	int fewest = (int)slots;

	for (uint32_t lost = 0; lost < 1U << slots; lost++)
		if (!has_all_data(slots, copies, alive & ~lost) &&
		    __builtin_popcount(lost) < fewest)
			fewest = __builtin_popcount(lost);
	return fewest - 1;
}

static void check_raid10(uint32_t slots, uint32_t copies, uint32_t alive)
{
	struct md_array array = { .level = "raid10", .near_copies = copies, .far_copies = 1 };
	struct redundancy redundancy;

	array.health.slots = slots;
	array.health.missing = slots - (uint32_t)__builtin_popcount(alive);
	for (uint32_t slot = 0; slot < slots; slot++)
		array.is_in_sync[slot] = alive >> slot & 1;
	redundancy = redundancy_of(&array);
	assert_int_equal(redundancy.condition == CONDITION_FAILED,
			 !has_all_data(slots, copies, alive));
	if (redundancy.condition == CONDITION_FAILED)
		return;
	assert_int_equal(redundancy.margin, margin_by_trial(slots, copies, alive));
	for (uint32_t slot = 0; slot < slots; slot++)
		assert_int_equal(
			redundancy_needs(&redundancy, &(struct array_member){ .slot = (int)slot }),
			!has_all_data(slots, copies, alive & ~(1U << slot)));
}

static void raid10_is_judged_as_trying_every_failure_would(void **state)
{
	(void)state;
	for (uint32_t copies = 2; copies <= 3; copies++)
		for (uint32_t slots = copies; slots <= 8; slots++)
			for (uint32_t alive = 0; alive < 1U << slots; alive++)
				check_raid10(slots, copies, alive);
}

static void an_mdstat_cut_anywhere_never_shows_a_degraded_array_as_whole(void **state)
{
	static const char whole[] =
		"Personalities : [raid10]\nmd1 : active raid10 c[2] b[1] a[0]\n"
		"  2048 blocks super 1.2 512K chunks 2 near-copies [4/3] [UUU_]\n"
		"  [=>..]  recovery =  8.5% (87/1024) finish=1.0min speed=15K/sec\n";

	(void)state;
	for (size_t length = 0; length < sizeof(whole); length++) {
		struct md_arrays arrays = { 0 };
		char text[sizeof(whole)];
		struct error error;

		text_copy(text, length + 1, whole);
		if (!mdstat_parse(text, "mdstat", &arrays, &error) && arrays.count)
			assert_int_not_equal(redundancy_of(arrays.items).condition,
					     CONDITION_WHOLE);
		md_arrays_free(&arrays);
	}
}

static void the_spares_to_stock_are_the_poisson_quantile_at_any_size(void **state)
{
	struct fleet fleet = { .drives = 1000,
			       .drive_bytes = 1e12,
			       .rebuild_bytes_per_s = 1e8,
			       .restock_s = 365.25 * 24 * 3600 };

	(void)state;
	assert_int_equal(estimate_fleet(&fleet).shelf_spares, 0);
	/* With a mean of 10, at most 17 has the chance 0.9857, and at most 18 has 0.9928. */
	fleet.failures_per_drive_year = 0.01;
	assert_int_equal(estimate_fleet(&fleet).shelf_spares, 18);
	/* A mean of a million is normal, with a deviation of 1,000. */
	fleet.drives = 100000000;
	assert_in_range(estimate_fleet(&fleet).shelf_spares, 1002325, 1002328);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(raid10_is_judged_as_trying_every_failure_would),
		cmocka_unit_test(an_mdstat_cut_anywhere_never_shows_a_degraded_array_as_whole),
		cmocka_unit_test(the_spares_to_stock_are_the_poisson_quantile_at_any_size),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
