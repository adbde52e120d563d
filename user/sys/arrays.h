/* SPDX-License-Identifier: MIT */
/* Every md array below a root, from sysfs or else from /proc/mdstat alone. */
#pragma once

#include "model/arrays.h"
#include "sys/array.h"

/* Also sets each array's `redundancy`. Call md_arrays_free() whatever the result. */
int md_arrays_read(int root, const char *root_name, struct md_arrays *arrays, struct error *error);
/* The same, but it never falls back to mdstat, which takes locks that a hung array can hold. */
int md_arrays_read_sysfs(int root, struct md_arrays *arrays);
/* Whether `mdadm --monitor` is running. Nothing else moves spares between arrays. */
bool md_monitor_is_running(void);
