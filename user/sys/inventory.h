/* SPDX-License-Identifier: MIT */
/* All that an audit looks at, from this machine or from a capture of one. */
#pragma once

#include "sys/arrays.h"
#include "sys/controller.h"
#include "sys/interrupts.h"
#include "sys/pci.h"
#include "sys/sysfs.h"
#include "sys/wear.h"

/* A blk-mq disk with a medium and hardware behind it, or an NVMe path. */
struct inventory_drive {
	const struct disk *disk;
	bool is_pcie;
	struct controller_health controller;
	struct pci_device pci;
	int *irq_cpus;	      /* for each queue, the CPU that takes its interrupt, or NO_CPU */
	char path_policy[24]; /* of a multipath path's namespace */
	struct wear wear;
	uint8_t smart_log[SMART_LOG_BYTES];
	struct error wear_failure; /* of a PCIe drive; empty if the last two are set */
};

/* What md_array lacks. */
struct array_settings {
	uint64_t chunk_bytes, mismatches;
	char crash_policy[16]; /* md's consistency_policy: "resync", "bitmap", "ppl" */
};

struct xfs_mount {
	char target[256];
	char device[DISK_NAME_SIZE]; /* empty unless it is on a whole disk or array */
	uint64_t stripe_unit_bytes, stripe_width_bytes, log_buffer_bytes;
	bool has_noatime;
};

/* An interface with hardware behind it that is up. */
struct inventory_nic {
	char name[64];
	uint32_t mtu, mbit_per_s;
	struct pci_device pci;
	char *local_cpus; /* "0-3,8"; empty if unknown */
	uint32_t *irqs;
	uint32_t irq_count, remote_irq_count; /* taken by a CPU of another NUMA node */
};

struct huge_pages {
	uint64_t page_bytes, reserved, free;
};

#define MAX_HUGE_PAGE_SIZES 8

struct inventory {
	struct host host;
	struct inventory_drive *drives;
	size_t drive_count;
	struct md_arrays arrays;
	struct array_settings *settings; /* one for each array, unless they are from mdstat */
	struct xfs_mount *mounts;
	size_t mount_count;
	struct inventory_nic *nics;
	size_t nic_count;
	struct interrupts interrupts;
	struct huge_pages pools[MAX_HUGE_PAGE_SIZES];
	size_t pool_count;
	char irqbalance_pid[16]; /* empty if it is not running */
	bool has_tuned;
	bool is_copy;
	bool hides_processes, hides_nics; /* it was read in a container */
	struct strings unread_disks;	  /* of a copy: those that are not in `host` */
	struct strings partial_arrays;	  /* of a copy: those that may only seem to lack members */
	struct strings coverage_warnings; /* sentences on what could not be read */
};

/* `root` is NULL for this machine. Call inventory_free() whatever the result. */
int inventory_read(const char *root, struct inventory *inventory, struct error *error);
/* This machine without its drives' wear, so that no drive is sent a command. */
int inventory_read_settings(struct inventory *inventory, struct error *error);
void inventory_free(struct inventory *inventory);

enum wear_source {
	WEAR_FROM_DRIVES,
	WEAR_FROM_CAPTURE,
	WEAR_UNWANTED,
};

/* Whether sys/block/NAME stands for hardware, as far as a copy that lacks some files can tell. */
bool inventory_is_drive(const struct inventory *inventory, const char *name);

/* For its parts, which fail only for lack of memory. */
int inventory_read_drives(struct inventory *inventory, enum wear_source source);
int inventory_read_mounts(struct inventory *inventory, const char *root);
int inventory_read_nics(struct inventory *inventory);
int inventory_list_missing(struct inventory *inventory, const char *root);
int inventory_add_coverage_warning(struct inventory *inventory, const char *what,
				   const struct error *why);
/* The CPU that takes an interrupt, or NO_CPU. */
int inventory_irq_cpu(const struct inventory *inventory, uint64_t irq);
