/* SPDX-License-Identifier: MIT */
/*
 * A simulated node: a synthetic sysfs tree of NVMe drives with 128 queues each,
 * twelve to an array. The tracer and its maps are real; only the I/O is written from user space.
 */
#pragma once

#include "trace/tracer.h"

#define FULL_NODE_QUEUES 128

struct full_node {
	void *root;
	struct host host;
	struct selection selection;
	struct tracer *tracer;
	uint64_t seed;
	struct strings slow_disks; /* their I/O takes 20 times as long */
};

/* These end the process if they fail. The first is the same as making and then tracing. */
void full_node_open(struct full_node *node, unsigned int drives, uint32_t features);
void full_node_make(struct full_node *node, unsigned int drives);
/* A slow NVMe drive with the device number of this machine's root file system. */
void full_node_add_boot_disk(struct full_node *node, unsigned int number);
void full_node_trace(struct full_node *node, uint32_t features);
/* Adds that many reads, and as many writes, to every queue in every stage. */
void full_node_do_io(struct full_node *node, unsigned int count);
void full_node_close(struct full_node *node);
