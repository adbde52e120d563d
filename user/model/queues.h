/* SPDX-License-Identifier: MIT */
/* A blk-mq disk's hardware queues. */
#pragma once

#include <stdint.h>

enum queue_type {
	QUEUE_DEFAULT,
	QUEUE_READ,
	QUEUE_POLL,
	QUEUE_UNKNOWN, /* the disk's settings were locked; then it has no CPUs or tags either */
};

#define NO_IRQ (-1)

struct hw_queue {
	enum queue_type type;
	int irq; /* NO_IRQ on poll and fabrics queues, and where the driver's naming is unknown */
	uint32_t tags;
	char *cpus; /* "0-3,8"; empty if no CPU submits here */
};

/* Indexed by blk-mq's queue number, which is NVMe's queue id minus one. */
struct hw_queues {
	struct hw_queue *items;
	uint32_t count;
};

const char *queue_type_name(enum queue_type type);

void queues_free(struct hw_queues *queues);
