// SPDX-License-Identifier: MIT
#include "sys/kernel_clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "sys/sysfs.h"
#include "util/clock.h"

/* The first line is "monotonic SECONDS NANOSECONDS". Without time namespaces there is no file. */
static int64_t read_offset_ns(void)
{
	char text[256], *rest;
	int64_t seconds;

	sysfs_read(AT_FDCWD, "/proc/self/timens_offsets", text, sizeof(text));
	seconds = strtoll(text + strcspn(text, " "), &rest, 10);
	return seconds * (int64_t)NS_PER_S + strtoll(rest, NULL, 10);
}

uint64_t kernel_clock_ns(void)
{
	static int64_t offset_ns;
	static bool is_read;

	if (!is_read)
		offset_ns = read_offset_ns();
	is_read = true;
	return clock_ns(CLOCK_MONOTONIC) - (uint64_t)offset_ns;
}

uint64_t kernel_tick_ns(void)
{
	struct timespec tick = { 0 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return (uint64_t)tick.tv_nsec;
}
