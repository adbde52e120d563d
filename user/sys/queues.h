/* SPDX-License-Identifier: MIT */
/* Reads a blk-mq disk's hardware queues. */
#pragma once

#include "model/queues.h"
#include "sys/guard.h"

/* `root` is the directory that holds sys/. */
int queues_read(int root, struct guarded *disk, struct hw_queues *queues);
/* Changes when a reset rearranges the queues or their interrupts, for a few reads per disk. */
uint64_t queues_signature(struct guarded *disk);
