/* SPDX-License-Identifier: MIT */
/* Reads a whole node with its facts, from this machine or from a capture. */
#pragma once

#include "sys/device.h"

/*
 * Both open `host` and fill `node`. Call host_close() and node_free() whatever the result. A part
 * that cannot be read is not an error: it is listed in the facts' `unread`.
 */

/* Includes the drives' wear. `root` is a capture's directory, or NULL for this machine. */
int node_read(struct host *host, const char *root, struct node *node, struct error *error);
/* Reads this machine without the drives' wear, so that no drive is sent a command. */
int node_read_settings(struct host *host, struct node *node, struct error *error);

/* The parts that node_read() calls. `root` is the host's path, or empty for this machine. */
void node_read_mounts(const struct host *host, const char *root, struct node *node);
void node_read_nics(const struct host *host, struct node_facts *facts);
