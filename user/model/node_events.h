/* SPDX-License-Identifier: MIT */
/* Changes in the state of arrays, their members, controllers and paths. */
#pragma once

#include "model/node.h"

struct node_event {
	uint64_t unix_ns; /* when it was noticed */
	char subject[DISK_NAME_SIZE];
	char property[DISK_NAME_SIZE + 8]; /* "condition", "sync", "member nvme1n1", "controller" */
	char from[24], to[24];		   /* "none" if it did not exist */
};

/* All zeros at first. */
struct node_states {
	GArray *items;
};

/* Appends a struct node_event for each change since the last call. The first call finds none. */
void node_states_update(struct node_states *states, const struct node *node, uint64_t unix_ns,
			GArray *events);
void node_states_free(struct node_states *states);
