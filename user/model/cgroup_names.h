/* SPDX-License-Identifier: MIT */
/* The names that people know a snapshot's cgroups by. */
#pragma once

#include <glib.h>

#include "model/snapshot.h"

#define CGROUP_NAME_SIZE 320

/* All zeros is none. */
struct cgroup_names {
	GHashTable *by_path;
};

/* An empty name is ignored. */
void cgroup_names_set(struct cgroup_names *names, const char *path, const char *name);
/* Empty if it has none. */
const char *cgroup_names_find(const struct cgroup_names *names, const char *path);
void cgroup_names_merge(struct cgroup_names *names, const struct cgroup_names *later);
/* Once there are far more names than rows, drops those that no row has. */
void cgroup_names_limit(struct cgroup_names *names, const struct snapshot *snapshot);
void cgroup_names_free(struct cgroup_names *names);

/* The row's cgroup, or NULL if it is not split by one. */
const char *row_key_cgroup(const struct row_key *key);

static inline const char *name_or_path(const char *name, const char *path)
{
	return name[0] ? name : path;
}
