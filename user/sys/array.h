/* SPDX-License-Identifier: MIT */
/* Reads an array's state and members. None of these attributes waits for the array or a drive. */
#pragma once

#include "model/array.h"
#include "sys/host.h"

/* The number that an attribute begins with, or 0: raid_disks reads "6 (4)" during a reshape. */
uint32_t array_read_number(int md, const char *name);
/* Call array_health_free() whatever the result, which sysfs_is_absent() if `array` is gone. */
int array_health_read(const struct host *host, const struct disk *array,
		      struct array_health *health);
/* The same from a descriptor of its md/ directory. */
int array_health_read_at(int md, struct array_health *health);
