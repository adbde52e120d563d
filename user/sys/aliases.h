/* SPDX-License-Identifier: MIT */
/* Everything through which one drive or file can be written, by number and never by name. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "sys/drive.h"

struct file_id {
	mode_t type;  /* S_IFBLK, S_IFCHR, S_IFREG and so on */
	dev_t device; /* that a node stands for, or that any other file lies on */
	ino_t inode;  /* 0 for a node */
};

/* All zeros is none. */
struct aliases {
	struct file_id *ids;
	size_t count;
	struct strings disks; /* the drive, and its other paths that are disks of their own */
	struct strings nodes; /* the kernel's names for all of the nodes */
};

/* Follows links. It asks no server, so a hung NFS or FUSE mount does not block it. */
int file_id_read(int directory, const char *path, struct file_id *id);
/* What is behind a loop device, even if that has no name any more. -ENXIO if nothing is. */
int file_id_behind_loop(const char *name, struct file_id *id);

/*
 * The drive and its other paths, with their partitions, generic nodes and controllers; and what is
 * behind it, if it is a loop device.
 */
int aliases_add_drive(struct aliases *aliases, const struct drive *drive);
int aliases_add_file(struct aliases *aliases, const char *path);
bool aliases_have(const struct aliases *aliases, struct file_id id);
void aliases_free(struct aliases *aliases);
