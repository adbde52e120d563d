/* SPDX-License-Identifier: MIT */
/* Describes the node that a benchmark runs on. */
#pragma once

#include "bench/run.h"
#include "bench/target.h"

/* Sets the host, the target's drives, arrays and file system, and the settings. */
void run_describe_node(struct run *run, struct host *host, const struct node *node,
		       const struct bench_target *target);
/* Hashes the parts of that description that affect results: not a drive's name or wear. */
uint64_t run_hash_node(const struct run *run);
/* Asks the drives for their wear again. */
void run_note_wear_after(struct run *run, const struct node *node);

/* False if the drive cannot be asked. */
bool drive_ask_wear(const struct node *node, const char *device, struct wear *wear);
