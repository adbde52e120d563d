/* SPDX-License-Identifier: MIT */
/* Turns a device or path that a user gave into the kernel's name for the disk. */
#pragma once

#include <stdbool.h>

#include "sys/host.h"
#include "util/error.h"

struct resolved {
	char name[DISK_NAME_SIZE]; /* a whole disk, or an NVMe controller */
	bool is_partition;	   /* the user named only a part of it */
	bool is_bare_name;	   /* the user gave a kernel name, and not a path */
};

/* Nothing is opened, so a hung drive cannot block this. */
int resolve_device(const struct host *host, const char *argument, struct resolved *resolved,
		   struct error *error);
