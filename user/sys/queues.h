/* SPDX-License-Identifier: MIT */
/* Reads a blk-mq disk's hardware queues. */
#pragma once

#include "model/queues.h"
#include "sys/guard.h"

/* `root` is the directory that holds sys/. */
int queues_read(int root, struct guarded *disk, struct hw_queues *queues);
/* A hash that changes when a reset rearranges the queues or interrupts. It takes a few reads. */
uint64_t queues_signature(struct guarded *disk);
