/* SPDX-License-Identifier: MIT */
/* The TCP ports of the kernel's NVMe target, and the hosts that they admit. */
#pragma once

#include <stddef.h>

#include "util/address.h"
#include "util/error.h"
#include "util/text.h"

#define NVMET_CONFIG "/sys/kernel/config/nvmet"
#define NVME_TCP_PORT 4420
#define NVME_DISCOVERY_PORT 8009
#define STANDARD_DISCOVERY_NQN "nqn.2014-08.org.nvmexpress.discovery"

/* NQNs are escaped to printable ASCII. */
struct nvmet {
	struct endpoint *ports;
	size_t port_count;
	struct strings hosts;		/* admitted by name to a subsystem on those ports */
	struct strings open_subsystems; /* on those ports, and admitting any host */
};

/* Empty if the target is not loaded. Call nvmet_free() whatever the result. */
int nvmet_read(const char *config, struct nvmet *nvmet, struct error *error);
void nvmet_free(struct nvmet *nvmet);
