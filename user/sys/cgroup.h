/* SPDX-License-Identifier: MIT */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "sys/host.h"

/*
 * The path of the I/O controller's cgroup with this id, such as "/system.slice/db.service", in
 * printable ASCII. "none" for id 0, and "id:1234" if it is gone or not visible from here.
 */
void cgroup_path(const struct host *host, uint64_t id, char *path, size_t size);
/*
 * The id of the cgroup that a user names: by its path in the I/O controller's hierarchy, or by its
 * directory.
 */
int cgroup_find(const struct host *host, const char *path, uint64_t *id, struct error *error);
/* The same as cgroup_path() for a path that is already known. The root cgroup's path is empty. */
void cgroup_label(const char *path, uint64_t id, char *label, size_t size);
enum presence cgroup_presence(const struct host *host, uint64_t id);
/*
 * False if the I/O controller's hierarchy is mounted only in part, or not at all. Then no id can be
 * turned into a path.
 */
bool cgroups_are_visible(const struct host *host);
