/* SPDX-License-Identifier: MIT */
/* This node's connections to NVMe targets. */
#pragma once

#include <net/if.h>

#include "sys/disk.h"
#include "sys/target.h"

/* One controller. Its texts are escaped to printable ASCII. */
struct fabric_path {
	char controller[DISK_NAME_SIZE], subsystem[DISK_NAME_SIZE]; /* nvme4, nvme-subsys4 */
	char nqn[NQN_SIZE], policy[24];
	char transport[16], address[256], state[24];
	char devices[256];	  /* the subsystem's namespaces, separated by commas */
	struct endpoint endpoint; /* all zeros unless it is TCP */
	char zone[IF_NAMESIZE];	  /* of a link-local endpoint */
	char host_nqn[NQN_SIZE], host_id[40];
	/* The address that was asked for, or else the one in use. Each may be empty. */
	char source[64], interface[IF_NAMESIZE];
	uint64_t queue_size, io_queues;
	bool is_tls;
	long tls_serial; /* of its key; may be 0 while it is not connected */
};

struct fabric_paths {
	struct fabric_path *items; /* a subsystem's are together */
	size_t count;
};

/* An attribute of the controller. */
struct path fabric_path_file(const struct fabric_path *path, const char *name);

/* Free `paths->items` whatever the result. */
int fabric_paths_read(struct fabric_paths *paths, struct error *error);
