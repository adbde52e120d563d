/* SPDX-License-Identifier: MIT */
/* How a node and its drives are built and set up. Only `audit`, `tune` and `bench` ask for this. */
#pragma once

#include "model/disk.h"
#include "model/interrupts.h"
#include "model/pci.h"
#include "model/wear.h"
#include "util/error.h"

struct drive_facts {
	struct pci_device pci;
	int *irq_cpus;	      /* for each queue, the CPU that handles its interrupt, or NO_CPU */
	char path_policy[24]; /* the iopolicy of a multipath path's namespace */

	bool has_wear; /* the next two are set */
	struct wear wear;
	uint8_t smart_log[SMART_LOG_BYTES];
	struct error wear_failure; /* why a PCIe drive's log could not be read, or empty */
};

/* The settings that struct md_array does not have. */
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

/* A physical network interface that is up. */
struct nic_facts {
	char name[64];
	uint32_t mtu, mbit_per_s;
	struct pci_device pci;
	char *local_cpus; /* "0-3,8"; empty if unknown */
	uint32_t *irqs;
	uint32_t irq_count;
	uint32_t remote_irq_count; /* those that a CPU of another NUMA node handles */
};

struct huge_pages {
	uint64_t page_bytes, reserved, free;
};

#define MAX_HUGE_PAGE_SIZES 8

/* All zeros if they were not read. */
struct node_facts {
	struct array_settings *array_settings; /* for each array; NULL if there is only mdstat */
	struct xfs_mount *mounts;
	size_t mount_count;
	struct nic_facts *nics;
	size_t nic_count;
	struct interrupts interrupts;
	struct huge_pages pools[MAX_HUGE_PAGE_SIZES];
	size_t pool_count;
	char irqbalance_pid[16]; /* empty if it is not running */
	bool has_tuned;

	bool hides_processes, hides_nics; /* the node was read from inside a container */
	struct strings partial_arrays;	  /* arrays that a copy has too few files of to judge */
	struct strings unread;		  /* what could not be read, as "WHAT: WHY" */
};

/* `facts` may be NULL. */
void drive_facts_free(struct drive_facts *facts);

void node_facts_add_unread(struct node_facts *facts, const char *what, const char *why);
void node_facts_free(struct node_facts *facts);
