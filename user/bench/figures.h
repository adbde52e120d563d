/* SPDX-License-Identifier: MIT */
/* A result's numbers for people. Each is "-" if it was not measured. */
#pragma once

#include "util/units.h"

struct figure rate_figure(double per_s);
struct figure bytes_figure(double bytes); /* 1.50GiB */
struct figure latency_figure(double ns);
struct figure percent_figure(double share);
