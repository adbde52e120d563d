/* SPDX-License-Identifier: MIT */
/* How each CPU has spent its time since the boot. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sys/host.h"

struct cpu_time {
	bool is_online;
	uint64_t unused_ns;  /* idle, waiting for I/O, or stolen */
	uint64_t user_ns;    /* sampled at each tick, whereas unused_ns is measured */
	uint64_t waiting_ns; /* time that runnable tasks waited; 0 without /proc/schedstat */
};

struct cpu_times {
	struct cpu_time *items; /* by number */
	size_t count;
};

/* Call cpu_times_free() whatever the result. */
int cpu_times_read(const struct host *host, struct cpu_times *times);
void cpu_times_free(struct cpu_times *times);
