/* SPDX-License-Identifier: MIT */
/* The disks that a user named, followed as they come and go. */
#pragma once

#include <stdbool.h>

#include "sys/host.h"
#include "util/error.h"
#include "util/text.h"

/* An empty selection selects every disk. */
struct selection {
	struct strings names; /* disks, multipath namespaces and NVMe controllers */
	struct strings wwids; /* a drive that is plugged in again can get another name */
	struct strings btrfs_uuids;
	struct strings coverage_warnings; /* devices of a named file system that cannot be traced */
	struct strings remarks;		  /* tell the user where more is selected than was named */
};

/*
 * Adds a name, a device node or a link to one, a partition, an NVMe controller, or any path on a
 * mounted file system.
 */
int selection_add(struct selection *selection, const struct host *host, const char *argument,
		  struct error *error);

/* Whether the disk itself was named, or its controller. */
bool selection_names(const struct selection *selection, const struct disk *disk);
/* A disk is selected if it was named, is a path of a named namespace, or is below a named disk. */
bool selection_has(const struct selection *selection, const struct host *host,
		   const struct disk *disk);

void selection_free(struct selection *selection);
