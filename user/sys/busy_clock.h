/* SPDX-License-Identifier: MIT */
/* The time that all CPUs together have been busy. */
#pragma once

#include "sys/host.h"

/* It starts as all zeros. */
struct busy_clock {
	uint64_t read_ns, unused_ns;
	int64_t sum_ns;
	uint64_t highest_ns;
};

/* Since the first call. */
uint64_t busy_clock_read_ns(struct busy_clock *busy, const struct host *host);
