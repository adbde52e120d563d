/* SPDX-License-Identifier: MIT */
/* The names of pods and containers, from the files of kubelet, Docker and Podman below any root. */
#pragma once

#include <glib.h>

#include "model/cgroup_identity.h"

#define MAX_CONTAINER_ENTRIES 16384

/*
 * Appends each `struct container_entry` that it finds; what cannot be read has none. The files may
 * be on a hung drive, so only a child process may call this.
 */
void container_files_read(int root, enum container_manager manager, GArray *entries);
