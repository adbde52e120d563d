/* SPDX-License-Identifier: MIT */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "sys/host.h"

/*
 * The path of the I/O controller's cgroup with this id, such as "/system.slice/db.service", in
 * printable ASCII. "none" for id 0, and "id:1234" if it is gone or out of sight.
 */
void cgroup_path(const struct host *host, uint64_t id, char *path, size_t size);
/* The same for a path that is known already; the top's is empty. */
void cgroup_label(const char *path, uint64_t id, char *label, size_t size);
enum presence cgroup_presence(const struct host *host, uint64_t id);
/* False where only a part of that controller's hierarchy is mounted, or none. Then no id has a
 * path. */
bool cgroups_are_in_sight(const struct host *host);
