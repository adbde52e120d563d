/* SPDX-License-Identifier: MIT */
/* Formats a result's numbers for people. A number that was not measured becomes "-". */
#pragma once

#include "util/units.h"

struct figure rate_figure(double per_s);
struct figure bytes_figure(double bytes); /* 1.50GiB */
struct figure latency_figure(double ns);
struct figure percent_figure(double share);
