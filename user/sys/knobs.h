/* SPDX-License-Identifier: MIT */
/* The settings that affect a benchmark, as text. A value is empty if the kernel lacks it. */
#pragma once

#include "sys/host.h"

struct knob {
	const char *name, *path;
};

struct knob_value {
	char text[512];
};

/* Both end with a NULL name. */
extern const struct knob node_knobs[], disk_knobs[];

struct knob_value knob_of_node(const struct host *host, const struct knob *knob);
/*
 * `path` is below the disk's directory. The value is also empty while a hung drive holds the lock.
 */
struct knob_value knob_of_disk(struct host *host, const struct disk *disk, const char *path);
