/* SPDX-License-Identifier: MIT */
/* Small files and listings of sysfs and procfs, by a path relative to a directory descriptor. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/text.h"

/* One page holds any attribute but a list of CPUs. */
#define SYSFS_VALUE_SIZE 4096

/* All return 0 or a negative errno, and leave an empty string or 0 behind when they fail. */

/* Strips the white space around the value. */
int sysfs_read(int directory, const char *path, char *value, size_t size);
/* Reads more than a page. `*list` is empty if it cannot be read; free it. Never fails. */
void sysfs_read_cpu_list(int directory, const char *path, char **list);
/* For text that a device supplies: anything but printable ASCII is escaped. */
int sysfs_read_label(int directory, const char *path, char *label, size_t size);
int sysfs_read_u64(int directory, const char *path, uint64_t *value);
/* Component `from_end` of a link's target; 0 is the last. */
int sysfs_link_part(int directory, const char *path, unsigned int from_end, char *part,
		    size_t size);
/* Sorted, and without dot files. */
int sysfs_list(int directory, const char *path, struct strings *names);
/* Adds the names to `*hash` unsorted: sysfs always lists the same names in the same order. */
int sysfs_hash_names(int directory, const char *path, uint64_t *hash);

bool sysfs_exists(int directory, const char *path);
/* Whether a result means only that the object does not exist, or has just been removed. */
bool sysfs_is_absent(int result);
