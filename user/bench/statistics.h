/* SPDX-License-Identifier: MIT */
/* The arithmetic of repeated and sampled measurements. */
#pragma once

#include <stddef.h>

#include "bench/result.h"

#define STEADY_ROUNDS 5

/* Sorts the values. Returns the greater of two middle values, and NAN if there are no values. */
double median_of(double *values, size_t count);

/*
 * The steady-state test of SNIA's performance test specification: the rounds' range is within 20%
 * of their mean, and their fitted line moves by at most 10% of it.
 */
struct steadiness steadiness_of(const double rates[STEADY_ROUNDS]);
bool is_steady(const struct steadiness *steadiness);

/*
 * Returns the relative difference that the geometric means of two samples of positive values exceed
 * by chance once in a hundred times, from Student's t on their logarithms. Returns NAN with fewer
 * than four values in total.
 */
double noise_between(const double *a, size_t a_count, const double *b, size_t b_count);
double geometric_mean(const double *values, size_t count);
