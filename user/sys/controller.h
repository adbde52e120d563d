/* SPDX-License-Identifier: MIT */
/* How an NVMe drive or path stands at this moment, by what the driver already knows. */
#pragma once

#include "sys/host.h"

#define NO_NUMA_NODE (-1)

/* Text is empty where it does not apply, and all of it for a disk that is not NVMe. */
struct controller_health {
	char state[24];	    /* "live", "resetting", "connecting", "deleting", "dead" */
	char ana_state[24]; /* of a path: "optimized", "non-optimized", "inaccessible" */
	int numa_node;
};

struct controller_health controller_health_read(const struct host *host, const struct disk *disk);
