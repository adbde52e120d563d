/* SPDX-License-Identifier: MIT */
/*
 * What fio runs on: a file of our own, a device, or several drives at once. fio reaches it through
 * our descriptors, so no name can come to mean something else while it runs.
 */
#pragma once

#include "host/inventory.h"
#include "host/selection.h"
#include "host/volume.h"

#include "bench/result.h"

#define REGION_UNIT_BYTES (1ULL << 20)

struct testbed {
	char path[4096]; /* as the user gave it */
	char label[256]; /* fit to show */
	bool is_folder, may_write;
	struct volume volume;	 /* of a folder */
	uint64_t capacity_bytes; /* of the file system, or of the smallest device */
	uint64_t
		region_bytes; /* the part of it that is used: the file, or the device's beginning */
	LIST_OF(int) fds;

	/* NULL and empty on a file system that has no block device. The disks are the inventory's.
	 */
	const struct disk *top;
	struct selection selection;
	LIST_OF(const struct disk *) disks; /* at the bottom, with each multipath path; no spares */
	struct strings drives;		    /* their devices */
};

/* Looks, and opens nothing. Call testbed_close() whatever the result. */
int testbed_find(struct testbed *target, const struct inventory *inventory, const char *path,
		 struct error *error);
/* The same for drives, by kernel name, that are used at once. */
int testbed_of_drives(struct testbed *target, const struct inventory *inventory,
		      const struct strings *names, struct error *error);

/*
 * Makes the file, which has no name and so cannot be left behind, or opens the devices. One that
 * may be written is held exclusively: nothing can mount it or make it an array's member meanwhile.
 */
int testbed_open(struct testbed *target, struct error *error);
void testbed_close(struct testbed *target);

bool testbed_has_array(const struct testbed *target, const struct inventory *inventory,
		       const struct disk *disk);
/* NULL for a disk without hardware, such as a loop device. */
const struct stocked_drive *testbed_stock(const struct inventory *inventory, const char *device);
/* What the drive's PCIe links can carry in each direction, or NAN. */
double testbed_link_bytes_per_s(const struct inventory *inventory, const char *device);
/* Whether most of a few blocks spread over an open device are zeros. */
bool testbed_is_blank(const struct testbed *target);
