/* SPDX-License-Identifier: MIT */
/*
 * Where this process finds the node's files, and what its container hides. Like a namespace, that
 * holds for the whole process and its children. Until container_examine(), the node is at "/" and
 * nothing counts as hidden.
 */
#pragma once

#include <stdbool.h>

#include "util/error.h"
#include "util/file.h"
#include "util/text.h"

struct libmnt_table;

/* `root` has the node's /sys and /proc below it, or is NULL. Refuses one that does not. */
int container_examine(const char *root, struct error *error);

/* "/" unless another was given. */
const char *host_root(void);
bool host_root_is_given(void);
/* Where one of the node's absolute paths is found here. */
struct path host_path(const char *path);
/* The node's mounts, or NULL if they cannot be seen. Free it with mnt_unref_table(). */
struct libmnt_table *host_mounts(void);
/* Whether the /proc below the host root lists all of the node's processes. */
bool host_lists_all_processes(void);

/* True if this path is among the container's own files, so that it says nothing of the node. */
bool container_owns(const char *path);
bool container_hides_processes(void);
bool container_hides_network(void);
bool container_hides_hostname(void);
/* The NVMe target is loaded, and its configuration is not mounted here. */
bool container_hides_target(void);
/* `dir` is where the node's state should be, and is not mounted from the node. */
bool container_hides_state(const char *dir);

/* Adds a line for each thing that is hidden, with what is therefore not measured. */
void container_describe(struct strings *warnings);
