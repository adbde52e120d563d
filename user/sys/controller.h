/* SPDX-License-Identifier: MIT */
/* How an NVMe drive or path stands at this moment, by what the driver already knows. */
#pragma once

#include "model/node.h"
#include "sys/host.h"

struct controller_health controller_health_read(const struct host *host, const struct disk *disk);
