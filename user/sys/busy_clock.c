// SPDX-License-Identifier: MIT
#include "sys/busy_clock.h"

#include <unistd.h>

#include "util/clock.h"

/*
 * The kernel counts unused CPU time in steps of 10 ms, so the sum can dip; the result never does.
 */
uint64_t busy_clock_read_ns(struct busy_clock *busy, const struct host *host)
{
	uint64_t unused_ns = host_unused_cpu_ns(host), now = clock_ns(CLOCK_MONOTONIC);

	if (busy->read_ns)
		busy->sum_ns += (int64_t)(now - busy->read_ns) * sysconf(_SC_NPROCESSORS_ONLN) -
				(int64_t)(unused_ns - busy->unused_ns);
	busy->read_ns = now;
	busy->unused_ns = unused_ns;
	if (busy->sum_ns > (int64_t)busy->highest_ns)
		busy->highest_ns = (uint64_t)busy->sum_ns;
	return busy->highest_ns;
}
