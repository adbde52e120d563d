/* SPDX-License-Identifier: MIT */
/*
 * What fio runs on: a file of our own, a device, or several drives at once. fio reaches it through
 * our descriptors, so a name that passes to another device cannot redirect its I/O. With clients,
 * fio runs on those; the rest then describes the device that this node exports to them, if any.
 */
#pragma once

#include "model/node.h"
#include "sys/selection.h"
#include "sys/volume.h"

#include "bench/fio_client.h"

#define REGION_UNIT_BYTES (1ULL << 20)

struct bench_target {
	char path[4096]; /* as the user gave it */
	char label[256]; /* safe to print */
	bool is_dir, may_write;
	struct volume volume;	 /* of a directory */
	uint64_t capacity_bytes; /* of the file system, or of the smallest device */
	uint64_t region_bytes;	 /* the file's size, or how much of the device is used */
	LIST_OF(int) fds;
	client_list clients;

	/* NULL and empty on a file system that has no block device. The disks are the host's. */
	const struct disk *top;
	struct selection selection;
	LIST_OF(const struct disk *) disks; /* at the bottom, with each multipath path; no spares */
	struct strings drives;		    /* their devices */
};

/* Identifies the target, and keeps nothing open. Call bench_target_close() whatever the result. */
int bench_target_find(struct bench_target *target, const struct host *host, const struct node *node,
		      const char *path, struct error *error);
/* The same for drives, by kernel name, that are used at once. */
int bench_target_of_drives(struct bench_target *target, const struct host *host,
			   const struct node *node, const struct strings *names,
			   struct error *error);

/*
 * Makes the file, which has no name and so cannot be left behind, or opens the devices. One that
 * may be written is held exclusively: nothing can mount it or make it an array's member meanwhile.
 */
int bench_target_open(struct bench_target *target, struct error *error);
void bench_target_close(struct bench_target *target);

bool bench_target_has_array(const struct bench_target *target, const struct host *host,
			    const struct disk *disk);
/* What the drive's PCIe links can carry in each direction, or NAN. */
double bench_target_link_bytes_per_s(const struct node *node, const char *device);
/* Whether most of a few blocks spread over an open device are zeros. */
bool bench_target_is_blank(const struct bench_target *target);
