/* SPDX-License-Identifier: MIT */
/* A copy of the parts of /sys and /proc that `audit` and `array status` read, with its links. */
#pragma once

#include "model/node.h"
#include "sys/host.h"

/* Empty files that say what the process which took the capture could not see. */
#define HIDDEN_PROCESSES_FILE "hidden-processes"
#define HIDDEN_NICS_FILE "hidden-nics"

/* Makes `dir`, which must not exist. `host` and `node` are this machine's. */
int capture_write(struct host *host, const struct node *node, const char *dir, struct error *error);
/* Accepts a tree without a version file, such as one that was copied with tar. */
int capture_check_version(int root, const char *name, struct error *error);
/* Adds the files that a copy lacks to the node's facts. `root` is the host's path. */
void capture_list_missing(const struct host *host, const char *root, struct node *node);
