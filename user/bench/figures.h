/* SPDX-License-Identifier: MIT */
/* Formats a result's numbers for people. A number that was not measured becomes "-". */
#pragma once

#include "bench/result.h"
#include "util/units.h"

struct figure rate_figure(double per_s);
struct figure bytes_figure(double bytes); /* 1.50GiB */
struct figure latency_figure(double ns);
struct figure percent_figure(double share);
struct figure change_figure(double share); /* +1.5% */
/* "<=1.00ms" where several jobs' percentiles could not be merged. */
struct figure p99_figure(const struct io_figures *figures);
