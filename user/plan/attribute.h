/* SPDX-License-Identifier: MIT */
/* Reads and changes sysfs, procfs and configfs, without hanging along with a drive. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "util/error.h"

/* Whether it is below a disk's queue/. Depending on the kernel, a write to any of those freezes it.
 */
bool attribute_freezes_queue(const char *path);
bool attribute_is_in_configfs(const char *path);

/* As sysfs_read(), or -EWOULDBLOCK while a hung drive holds the lock of its queue's settings. */
int attribute_read(const char *path, char *value, size_t size);

/*
 * A queue's setting is written only if drain_check() passes. Both give -EINPROGRESS if the kernel
 * blocks on the change, which then takes effect whenever it stops blocking.
 */
int attribute_write(const char *path, const char *value, bool is_secret, struct error *error);
/* Of a directory or a link, anywhere. */
int entry_remove(const char *path, bool is_dir, struct error *error);
