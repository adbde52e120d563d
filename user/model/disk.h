/* SPDX-License-Identifier: MIT */
/* A drive, a multipath path, an array or another block device. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/queues.h"
#include "util/text.h"

#define DISK_NAME_SIZE 32 /* the kernel's DISK_NAME_LEN */

enum disk_kind {
	DISK_BLK_MQ,
	DISK_MD,
	DISK_BIO_BASED, /* device-mapper, zram, an NVMe multipath namespace */
};

/* What can change while a disk exists, and is cheap to read. */
struct disk_state {
	uint64_t diskseq; /* the disk's identity: never reused, unlike its name or numbers */
	uint64_t size_bytes;
	uint64_t chunk_bytes;
	uint64_t signature; /* of the queues and the members */
	uint32_t requests;  /* the most that a hardware queue may have; 0 if unknown */
	bool iostats;
	char scheduler[24];
	char level[24];	      /* "raid10"; empty unless it is a running array */
	char sync_action[16]; /* "idle", "recover", "check"; empty without redundancy */
};

/* Immutable and shared: a change makes a new one, so equal pointers mean "unchanged". */
struct disk {
	unsigned int references;
	enum disk_kind kind;
	char name[DISK_NAME_SIZE];   /* in sysfs */
	char device[DISK_NAME_SIZE]; /* what a user opens: nvme4n1 for the path nvme4c4n1 */
	bool is_path;
	bool rotational;
	bool is_partial; /* its queue/ and mq/ settings were locked, and read as 0 or empty */
	struct disk_state state;

	/* Empty where they do not apply. */
	char controller[DISK_NAME_SIZE]; /* nvme4 */
	char transport[16];		 /* pcie, tcp, rdma, fc or loop */
	char address[160];
	char model[164];
	char serial[84];
	char firmware[36];
	char wwid[256];	     /* or an array's UUID */
	char zone_model[16]; /* "none" or "host-managed"; empty in a recording or an old capture */

	struct hw_queues queues;
	struct strings members; /* the whole disks directly below, by `device` */
};

bool disk_is_pcie(const struct disk *disk);
bool disk_is_tcp(const struct disk *disk);
bool disk_is_mapped(const struct disk *disk);
/* A device-mapper device without requests. */
bool disk_is_volume(const struct disk *disk);
bool disk_is_nvme_flash(const struct disk *disk);
/* It may say that it is a PCIe drive, but a hypervisor or a network is behind it. */
bool disk_is_virtual(const struct disk *disk);
/* Virtual disks say that they rotate too, but have no model. */
bool disk_is_spinning(const struct disk *disk);
/* Whether it takes each zone's writes only in order. */
bool disk_is_zoned(const struct disk *disk);

struct disk *disk_ref(struct disk *disk);
void disk_unref(struct disk *disk);

/* md's name for a sync action, except that "recover" becomes "rebuild". */
const char *sync_action_name(const char *action);
