/* SPDX-License-Identifier: MIT */
/*
 * Finds and remembers the names of cgroups. A manager's files are read only once one of its cgroups
 * is asked for, and by a child process, of which each manager has at most one. A caller waits for
 * that child once, for a tenth of a second at most; a later answer serves later calls.
 */
#pragma once

#include "model/cgroup_identity.h"

struct cgroup_namer;

/* `root` is the node's root directory. It must stay open. */
struct cgroup_namer *cgroup_namer_new(int root);
void cgroup_namer_free(struct cgroup_namer *namer);

/* Names outlast their pod's files. With a NULL namer, the result has only what the path says. */
struct cgroup_identity cgroup_namer_identify(struct cgroup_namer *namer, const char *path);
struct cgroup_name cgroup_namer_name(struct cgroup_namer *namer, const char *path);

/* Takes answers, and looks again for the names that were missing. It never waits. */
void cgroup_namer_poll(struct cgroup_namer *namer);
