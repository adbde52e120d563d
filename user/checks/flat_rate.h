/* SPDX-License-Identifier: MIT */
/* Whether a drive has the same throughput in each second, as it does under a rate limit. */
#pragma once

#include "model/window.h"

struct flat_rate {
	bool is_known;		  /* there were enough intervals to tell */
	double iops, bytes_per_s; /* each is 0 unless it is flat */
};

struct flat_rate flat_rate_of(const struct device *known);
