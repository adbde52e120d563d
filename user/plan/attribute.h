/* SPDX-License-Identifier: MIT */
/* Reads and changes sysfs, procfs and configfs, without blocking on a hung drive. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "util/error.h"

/* Whether the path is below a disk's queue/. On some kernels, any write there freezes the queue. */
bool attribute_freezes_queue(const char *path);
bool attribute_is_in_configfs(const char *path);

/* As sysfs_read(), or -EWOULDBLOCK while a hung drive holds the lock of its queue's settings. */
int attribute_read(const char *path, char *value, size_t size);

/*
 * A queue's setting is written only if drain_check() passes. This and entry_remove() return
 * -EINPROGRESS if the kernel blocks on the change. The change then takes effect later, when the
 * kernel stops blocking.
 */
int attribute_write(const char *path, const char *value, bool is_secret, struct error *error);
/* Removes a directory or a link, on any file system. */
int entry_remove(const char *path, bool is_dir, struct error *error);
