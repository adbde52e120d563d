/* SPDX-License-Identifier: MIT */
/* Reads only sysfs, so no hung drive or file system can block it. */
#pragma once

#include "sys/host.h"

struct libmnt_table;

/* Adds the whole disks that have the operating system's file systems. `mounts` may be NULL. */
void system_disks_list(const struct host *host, struct libmnt_table *mounts, struct strings *disks);
