/* SPDX-License-Identifier: MIT */
/* The node's block devices by number, how they are stacked, and what is mounted on them. */
#pragma once

#include "model/disk.h"
#include "model/operation.h"
#include "model/path_names.h"

/* Numbers are the kernel's own: the major above a minor of 20 bits. */
#define DEVICE_NUMBER(major, minor) ((uint32_t)(major) << 20 | (uint32_t)(minor))

/* A whole disk, a partition, or an NVMe multipath path. */
struct stacked_device {
	uint32_t number; /* 0 for a path */
	uint32_t whole;	 /* its own number, a partition's disk, or a path's namespace */
	uint64_t diskseq;
	enum layer layer;		 /* LAYER_VOLUME, LAYER_ARRAY or LAYER_DRIVE */
	char name[DISK_NAME_SIZE];	 /* in sysfs */
	char label[DEVICE_LABEL_SIZE];	 /* the same, or its name in /dev/mapper */
	char controller[DISK_NAME_SIZE]; /* of an NVMe disk with requests */
	char peer[64];	   /* over a fabric: its target's address, or that of its first path */
	bool has_requests; /* it or its paths use blk-mq */
	bool is_mirror, has_parity, is_syncing;
	bool is_watched;   /* for whoever keeps the stack */
	uint32_t *members; /* the whole disks directly below */
	size_t member_count;
};

struct mounted_device {
	uint32_t number;
	uint32_t log_disk; /* a whole disk, if the journal is external; otherwise 0 */
	char *root;	   /* the directory of the file system that is mounted */
	char *target;
};

/* All zeros is empty. */
struct block_stack {
	struct stacked_device *devices;
	size_t device_count;
	struct mounted_device *mounts;
	size_t mount_count;
};

/* Each gives NULL if there is none. */
const struct stacked_device *block_stack_find(const struct block_stack *stack, uint32_t number);
const struct stacked_device *block_stack_whole(const struct block_stack *stack, uint32_t number);
/* The disk or path. */
const struct stacked_device *block_stack_find_diskseq(const struct block_stack *stack,
						      uint64_t diskseq);
/* Of a file system's mounts that show `path`, the one that shows most. NULL takes any mount. */
const struct mounted_device *block_stack_mount(const struct block_stack *stack, uint32_t number,
					       const char *path);

bool device_has_member(const struct stacked_device *device, uint32_t whole);
/* Whether `lower` is the whole disk `upper`, or anywhere below it. */
bool block_stack_reaches(const struct block_stack *stack, uint32_t upper, uint32_t lower);

/* These give printable text. A device that has gone is "MAJOR:MINOR". */
void block_stack_name_device(const struct block_stack *stack, uint32_t number, char *text,
			     size_t size);
/* The mount point, or the device's name if it is not mounted in this namespace. */
void block_stack_name_mount(const struct block_stack *stack, uint32_t number, char *text,
			    size_t size);
/* A block device's node in /dev, a path on this node, or "DEVICE:PATH" if no mount shows it. */
void block_stack_name_file(const struct block_stack *stack, uint32_t number, bool is_block_device,
			   const struct path_names *names, char *text, size_t size);

void block_stack_free(struct block_stack *stack);
