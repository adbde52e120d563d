/* SPDX-License-Identifier: MIT */
/*
 * The physical drives below md's members, through partitions, namespaces and device-mapper.
 * A drive is known by its serial, or by its disk's name if it has none. This opens no device.
 */
#pragma once

#include "sys/array.h"

struct drive_id {
	char text[84];
};

struct drive_id drive_id_of(int root, const char *disk);

/* Sets the member's drives and arrays, and whether it is reachable. `disks` lists sys/block. */
int member_drives_read(int root, const struct strings *disks, struct array_member *member);
/* The same from the member's name alone: sdb2 is on sdb, and nvme1n2p3 on nvme1. */
void member_drives_guess(struct array_member *member);

/*
 * Adds the name of every volume that can hold data on a drive: each partition of its disks, and
 * each disk that has no partitions or is itself in use.
 */
int drive_list_volumes(int root, const char *drive, struct strings *volumes);
/* Adds the names of the devices that are built directly on a disk or a partition. */
int volume_list_holders(int root, const char *volume, struct strings *holders);
