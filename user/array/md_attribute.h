/* SPDX-License-Identifier: MIT */
/* The files in an array's md directory of sysfs, as they are now. */
#pragma once

#include "sys/disk.h"
#include "util/file.h"

struct path md_attribute_path(const struct disk *array, const char *name);
/* Empty if it cannot be read. */
struct path md_attribute_read(const struct disk *array, const char *name);
bool md_attribute_is(const struct disk *array, const char *name, const char *value);
