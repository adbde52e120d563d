// SPDX-License-Identifier: MIT
/* When a hook's spare programs are detached, and when they return. */
#include "support.h"
#include "trace/spare_policy.h"

static enum spare_state step(struct spare_policy *policy, uint64_t misses, uint64_t events,
			     uint64_t seconds)
{
	policy->state = spare_policy_next(policy, misses, events, seconds * NS_PER_S);
	return policy->state;
}

static void spares_stay_while_idle_and_go_after_a_load_without_misses(void **state)
{
	struct spare_policy policy = { .state = SPARES_ON };

	(void)state;
	assert_int_equal(step(&policy, 0, 0, 1000), SPARES_ON);
	assert_int_equal(step(&policy, 0, 499999, 1001), SPARES_ON);
	assert_int_equal(step(&policy, 0, 500000, 1002), SPARES_LEAVING);
	assert_int_equal(step(&policy, 0, 600000, 1006), SPARES_LEAVING);
	assert_int_equal(step(&policy, 0, 700000, 1007), SPARES_OFF);
	assert_int_equal(step(&policy, 0, 700000, 9000), SPARES_OFF);
}

static void a_miss_restarts_the_count(void **state)
{
	struct spare_policy policy = { .state = SPARES_ON };

	(void)state;
	assert_int_equal(step(&policy, 3, 600000, 1), SPARES_ON);
	assert_int_equal(step(&policy, 3, 1099999, 2), SPARES_ON);
	assert_int_equal(step(&policy, 3, 1100000, 3), SPARES_LEAVING);
}

static void spares_that_return_stay_four_times_as_long(void **state)
{
	struct spare_policy policy = { .state = SPARES_OFF };

	(void)state;
	assert_int_equal(step(&policy, 1, 0, 100), SPARES_ON);
	assert_int_equal(step(&policy, 1, 1999999, 101), SPARES_ON);
	assert_int_equal(step(&policy, 1, 2000000, 102), SPARES_LEAVING);
	assert_int_equal(step(&policy, 2, 2000000, 103), SPARES_ON);
	assert_int_equal(step(&policy, 2, 9999999, 104), SPARES_ON);
	assert_int_equal(step(&policy, 2, 10000000, 105), SPARES_LEAVING);
}

static void spares_that_the_kernel_refused_are_not_tried_again(void **state)
{
	struct spare_policy policy = { .state = SPARES_LEAVING, .is_refused = true };

	(void)state;
	assert_int_equal(step(&policy, 7, 0, 100), SPARES_OFF);
	assert_int_equal(step(&policy, 8, 0, 101), SPARES_OFF);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spares_stay_while_idle_and_go_after_a_load_without_misses),
		cmocka_unit_test(a_miss_restarts_the_count),
		cmocka_unit_test(spares_that_return_stay_four_times_as_long),
		cmocka_unit_test(spares_that_the_kernel_refused_are_not_tried_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
