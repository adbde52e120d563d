/* SPDX-License-Identifier: MIT */
/* Whether a drive does the same amount in each second, as it does under a cap. */
#pragma once

#include "model/window.h"

struct flat_rate {
	bool is_known;		  /* there were enough intervals to tell */
	double iops, bytes_per_s; /* each is 0 unless it is flat */
};

struct flat_rate flat_rate_of(const struct device *known);
