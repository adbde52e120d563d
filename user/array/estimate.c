// SPDX-License-Identifier: MIT
#include "array/estimate.h"

#include <math.h>

#define YEAR_S (365.25 * 24 * 3600)

static double chance_of_any(double expected)
{
	return -expm1(-expected);
}

/*
 * Works in logarithms, since exp(-mean) underflows for a large fleet, and skips the first terms,
 * which are negligible.
 */
static uint64_t poisson_quantile(double mean, double confidence)
{
	uint64_t count = (uint64_t)fmax(0, mean - 10 * sqrt(mean));
	double sum = 0;

	for (; mean > 0; count++) {
		sum += exp((double)count * log(mean) - mean - lgamma((double)count + 1));
		if (sum >= confidence)
			break;
	}
	return count;
}

struct estimate estimate_fleet(const struct fleet *fleet)
{
	struct estimate estimate = { .mirrors = (fleet->drives - fleet->hot_spares) / 2 };
	double rebuilds = 2 * (double)estimate.mirrors * fleet->failures_per_drive_year;
	double exposed_years;

	estimate.usable_bytes = (double)estimate.mirrors * fleet->drive_bytes;
	estimate.failures_per_year = (double)fleet->drives * fleet->failures_per_drive_year;
	estimate.rebuild_s = fleet->drive_bytes / fleet->rebuild_bytes_per_s;
	estimate.shelf_spares = poisson_quantile(
		estimate.failures_per_year * fleet->restock_s / YEAR_S, SHELF_CONFIDENCE);
	exposed_years = (fleet->response_s + estimate.rebuild_s) / YEAR_S;
	estimate.mirror_loss_chance = chance_of_any(
		rebuilds * chance_of_any(fleet->failures_per_drive_year * exposed_years));
	estimate.sector_loss_chance = chance_of_any(
		rebuilds * chance_of_any(8 * fleet->drive_bytes * fleet->errors_per_bit));
	estimate.cost_per_usable_tb =
		(double)fleet->drives * fleet->price / (estimate.usable_bytes / 1e12);
	return estimate;
}
