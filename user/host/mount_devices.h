/* SPDX-License-Identifier: MIT */
/* A file system's further devices: an external log or journal, a realtime device, btrfs's others.
 */
#pragma once

#include "base/text.h"
#include "host/host.h"

/* Adds the kernel's names for those of the file system that holds `path`. */
int mount_other_devices(const struct host *host, const char *path, struct strings *names);
