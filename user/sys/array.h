/* SPDX-License-Identifier: MIT */
/* Reads an array's state and members. None of these attributes waits for the array or a drive. */
#pragma once

#include "model/array.h"
#include "sys/host.h"

/* Returns the first number in an attribute, or 0. During a reshape, raid_disks reads "6 (4)". */
uint32_t array_read_number(int md, const char *name);
/*
 * Call array_health_free() whatever the result. If the array is gone, sysfs_is_absent() is true of
 * the result.
 */
int array_health_read(const struct host *host, const struct disk *array,
		      struct array_health *health);
/* The same from a descriptor of its md/ directory. */
int array_health_read_at(int md, struct array_health *health);
