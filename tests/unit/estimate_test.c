// SPDX-License-Identifier: MIT
#include "array/estimate.h"
#include "support.h"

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
		cmocka_unit_test(the_spares_to_stock_are_the_poisson_quantile_at_any_size),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
