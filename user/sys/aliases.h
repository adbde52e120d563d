/* SPDX-License-Identifier: MIT */
/*
 * The aliases of a drive or file: every device node and file through which it can be written. They
 * are compared by device number and inode, never by name.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "sys/drive.h"

struct file_id {
	mode_t type;  /* S_IFBLK, S_IFCHR, S_IFREG and so on */
	dev_t device; /* a device node's own number; otherwise the file system's */
	ino_t inode;  /* 0 for a device node */
};

/* All zeros is an empty set. */
struct aliases {
	struct file_id *ids;
	size_t count;
	struct strings disks; /* the drive, and its other paths that are disks of their own */
	struct strings nodes; /* the kernel's names for all of the nodes */
};

/* Follows links. It asks no server, so a hung NFS or FUSE mount does not block it. */
int file_id_read(int directory, const char *path, struct file_id *id);
/* A loop device's backing file or device, even if it was deleted. -ENXIO if there is none. */
int file_id_behind_loop(const char *name, struct file_id *id);

/*
 * Adds the drive and its other paths, with their partitions, generic nodes and controllers. For a
 * loop device, it also adds the backing file.
 */
int aliases_add_drive(struct aliases *aliases, const struct drive *drive);
int aliases_add_file(struct aliases *aliases, const char *path);
bool aliases_have(const struct aliases *aliases, struct file_id id);
void aliases_free(struct aliases *aliases);
