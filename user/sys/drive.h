/* SPDX-License-Identifier: MIT */
/* A whole block device, with identifiers that survive a rename. Reading it opens no device. */
#pragma once

#include <sys/types.h>

#include "sys/disk.h"
#include "sys/identity.h"
#include "sys/pci.h"
#include "util/error.h"

struct drive {
	char name[DISK_NAME_SIZE];
	char node[DISK_NAME_SIZE + 8]; /* "/dev/nvme0n1" */
	dev_t number;
	uint64_t diskseq;

	struct identity identity;
	char wwid[256];	       /* or an array's UUID, or a loop device's file; may be empty */
	const char *wwid_file; /* the sysfs attribute that `wwid` came from, or NULL */
	uint64_t size_bytes;

	uint32_t sector_bytes;
	bool is_read_only, is_zoned, rotational, is_remote;
	char state[24];	 /* its controller's, or the best of its paths' */
	char route[256]; /* its place in the tree of devices: "pci0000:00/0000:00:01.1/..." */
	struct pci_device pci;
};

/* `name` is in sys/block. */
int drive_read(const char *name, struct drive *drive, struct error *error);
/* Takes a device node, a link to one or a kernel name. It refuses partitions and other files. */
int drive_find(const char *argument, struct drive *drive, struct error *error);
/* -ENODEV unless exactly one attached drive has that WWID. */
int drive_find_wwid(const char *wwid, struct drive *drive, struct error *error);

bool drive_state_is_usable(const char *state);

/* Whether `number` is the drive or one of its partitions. */
bool drive_covers(const struct drive *drive, dev_t number);
/* Lists the partitions' kernel names. */
int drive_list_partitions(const struct drive *drive, struct strings *partitions);
