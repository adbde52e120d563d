/* SPDX-License-Identifier: MIT */
/* Reads one entry of /sys/block. It sends no command to the drive, which may be hung. */
#pragma once

#include "model/disk.h"
#include "sys/queues.h"

/*
 * Reads sys/block/NAME below `root`. Gives another reference to `previous`, which may be NULL, if
 * nothing has changed or its settings are locked. A result for which sysfs_is_absent() holds means
 * that the disk is gone.
 */
int disk_read(int root, struct guard *guard, const char *name, struct disk *previous,
	      struct disk **disk);
