/* SPDX-License-Identifier: MIT */
/* Reads only sysfs and the mount table, so no hung drive or file system can block it. */
#pragma once

#include "model/block_stack.h"
#include "sys/host.h"

/* Replaces the stack. Its disks are those of the host's last scan. */
void block_stack_read(const struct host *host, struct block_stack *stack);
/* Its name in /dev/mapper. Returns false, and leaves `name` alone, if it has none. */
bool disk_read_mapped_name(const struct host *host, const struct disk *disk, char *name,
			   size_t size);
/* Whether a device-mapper device, or a range of an md array, is suspended at present. */
bool block_stack_is_suspended(const struct host *host, const struct stacked_device *device);
