/* SPDX-License-Identifier: MIT */
/* The devices of a file system, which may have several. */
#pragma once

#include "sys/host.h"

struct libmnt_fs;
struct libmnt_table;

/*
 * The mount that has this path, or NULL. With a host root, the path must be one of the node's mount
 * points. Free `*table` with mnt_unref_table() whatever the result.
 */
struct libmnt_fs *mount_find(const char *path, struct libmnt_table **table);
/* The name is empty if it has no block device. */
void mount_name_source(const struct host *host, struct libmnt_fs *mount, char name[DISK_NAME_SIZE]);

/*
 * Adds the names of XFS's log and realtime devices, ext4's external journal, and btrfs's other
 * devices. If a device node cannot be found, its path is added. For btrfs the UUID is added too,
 * because it can gain devices while it is mounted.
 */
void mount_other_devices(const struct host *host, const char *path, struct strings *names,
			 struct strings *btrfs_uuids);
/* The same for a line of the mount table. It does not touch the file system. */
void mount_add_devices(const struct host *host, struct libmnt_fs *mount, struct strings *names,
		       struct strings *btrfs_uuids);
/* Whether the file system uses the whole disk, or a partition of it. */
bool btrfs_uses_disk(const struct host *host, const char *uuid, const char *disk);
