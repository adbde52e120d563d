// SPDX-License-Identifier: MIT
#include "bench/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/array_size.h"

#define MOST_RANGE 0.20
#define MOST_DRIFT 0.10

static int compare_reals(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

double median_of(double *values, size_t count)
{
	if (!count)
		return NAN;
	qsort(values, count, sizeof(*values), compare_reals);
	return values[count / 2];
}

struct steadiness steadiness_of(const double rates[STEADY_ROUNDS])
{
	double mean = 0, lowest = INFINITY, highest = 0, moment = 0, squares = 0;
	struct steadiness found;

	for (int i = 0; i < STEADY_ROUNDS; i++) {
		double from_middle = i - (STEADY_ROUNDS - 1) / 2.0;

		mean += rates[i] / STEADY_ROUNDS;
		lowest = fmin(lowest, rates[i]);
		highest = fmax(highest, rates[i]);
		moment += from_middle * rates[i];
		squares += from_middle * from_middle;
	}
	found.range_share = (highest - lowest) / mean;
	found.drift_share = moment / squares * (STEADY_ROUNDS - 1) / mean;
	text_copy(found.state, sizeof(found.state),
		  found.range_share <= MOST_RANGE && fabs(found.drift_share) <= MOST_DRIFT
			  ? "steady"
			  : "unsteady");
	return found;
}

bool is_steady(const struct steadiness *steadiness)
{
	return !strcmp(steadiness->state, "steady");
}

double geometric_mean(const double *values, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += log(values[i]);
	return count ? exp(sum / (double)count) : NAN;
}

static double squared_deviations(const double *values, size_t count)
{
	double mean = geometric_mean(values, count), sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += pow(log(values[i] / mean), 2);
	return sum;
}

/*
 * Returns Student's t, two-sided at 99%. Beyond the table, it uses the normal distribution's value
 * plus the first correction term.
 */
static double critical_t(size_t freedom)
{
	static const double exact[] = { NAN,   NAN,   9.925, 5.841, 4.604, 4.032,
					3.707, 3.499, 3.355, 3.250, 3.169 };

	return freedom < ARRAY_SIZE(exact) ? exact[freedom] : 2.576 + 5.8 / (double)freedom;
}

double noise_between(const double *a, size_t a_count, const double *b, size_t b_count)
{
	size_t freedom = a_count + b_count - 2;
	double variance;

	if (!a_count || !b_count)
		return NAN;
	variance =
		(squared_deviations(a, a_count) + squared_deviations(b, b_count)) / (double)freedom;
	return expm1(critical_t(freedom) *
		     sqrt(variance * (1 / (double)a_count + 1 / (double)b_count)));
}
