// SPDX-License-Identifier: MIT
#include "checks/flat_rate.h"

#include <math.h>
#include <stdlib.h>

#include "checks/rows.h"

#define MIN_INTERVALS 3
#define TOLERANCE 0.05
/* Not all: the first interval lacks the requests that began before the trace. */
#define MIN_SHARE 0.6

static int by_value(const void *left, const void *right)
{
	const double *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/* The median if most rates are near it, or else 0. It sorts them. */
static double flat_value(double *rates, size_t count)
{
	size_t near = 0;
	double median;

	qsort(rates, count, sizeof(*rates), by_value);
	median = rates[count / 2];
	for (size_t i = 0; i < count; i++)
		near += fabs(rates[i] - median) <= TOLERANCE * median;
	return (double)near >= MIN_SHARE * (double)count ? median : 0;
}

struct flat_rate flat_rate_of(const struct device *known)
{
	const size_t count =
		known->activity.rate_count < MAX_RATES ? known->activity.rate_count : MAX_RATES;
	double iops[MAX_RATES], bytes_per_s[MAX_RATES];

	if (count < MIN_INTERVALS)
		return (struct flat_rate){ 0 };
	for (size_t i = 0; i < count; i++) {
		iops[i] = ratio(known->activity.rates[i].ios, known->activity.rates[i].seconds);
		bytes_per_s[i] =
			ratio(known->activity.rates[i].bytes, known->activity.rates[i].seconds);
	}
	return (struct flat_rate){ true, flat_value(iops, count), flat_value(bytes_per_s, count) };
}
