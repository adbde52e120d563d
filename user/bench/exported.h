/* SPDX-License-Identifier: MIT */
/* A device that this node's NVMe target exports, and whether its clients may overwrite it. */
#pragma once

#include "sys/target.h"
#include "util/error.h"

/* The first enabled namespace that has the block device at `path`, or NULL. */
const struct part *exported_namespace(const struct target *live, const char *path);

/*
 * The checks before a write that no client can make: the device is not in use on this node, and no
 * more hosts are connected to it than there are clients. It refuses if it cannot tell.
 */
int exported_check_unused(const struct target *live, const char *path, size_t client_count,
			  struct error *error);
