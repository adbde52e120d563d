/* SPDX-License-Identifier: MIT */
/* The arithmetic of repeated and sampled measurements. */
#pragma once

#include <stddef.h>

#include "bench/result.h"

#define STEADY_ROUNDS 5

/* Sorts them. Of two in the middle it is the greater, and of none NAN. */
double median_of(double *values, size_t count);

/*
 * The steady-state test of SNIA's performance test specification: the rounds' range is within 20%
 * of their mean, and their fitted line moves by at most 10% of it.
 */
struct steadiness steadiness_of(const double rates[STEADY_ROUNDS]);
bool is_steady(const struct steadiness *steadiness);

/*
 * The ratio, less 1, by which the geometric means of two samples of positive values differ by
 * chance once in a hundred: Student's t on their logarithms. NAN with fewer than four values in
 * all.
 */
double noise_between(const double *a, size_t a_count, const double *b, size_t b_count);
double geometric_mean(const double *values, size_t count);
