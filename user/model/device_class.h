/* SPDX-License-Identifier: MIT */
/* The classes of device that have a latency objective each. */
#pragma once

#include <stddef.h>

#include "model/disk.h"

/* From the quickest to the slowest, apart from the last. */
enum device_class {
	DEVICE_CLASS_LOCAL,  /* NVMe flash in this machine */
	DEVICE_CLASS_ARRAY,  /* an md array of those */
	DEVICE_CLASS_FABRIC, /* NVMe over TCP, RDMA or FC */
	DEVICE_CLASS_CLOUD,  /* a cloud volume, or a hypervisor's disk */
	DEVICE_CLASS_OTHER,
	DEVICE_CLASS_BOOT,
	DEVICE_CLASS_COUNT,
};

struct class_sources {
	struct disk *const *disks; /* all of the node's, traced or not */
	size_t disk_count;
	const struct strings *system; /* the whole disks on which / or /boot is mounted */
};

/* A device that is built on others has the slowest of their classes. */
enum device_class device_class_of(const struct class_sources *sources, const struct disk *disk);
/* These are label values, and so never change. */
const char *device_class_name(enum device_class device_class);
