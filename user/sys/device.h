/* SPDX-License-Identifier: MIT */
/* Fills a device of a node, from this machine or from a capture. sys/disk.h reads its disk. */
#pragma once

#include "model/node.h"
#include "sys/host.h"

/* How much to read. Each level includes the levels before it. */
enum read_level {
	READ_HEALTH,	    /* controllers' states, as the driver knows them */
	READ_FACTS,	    /* all of model/facts.h but the wear; no drive is sent a command */
	READ_WEAR,	    /* asks each live PCIe controller for its SMART log */
	READ_CAPTURED_WEAR, /* takes those logs from a capture instead */
};

/* `device` is one of the node's. Whatever cannot be read is left unknown. */
void device_read(const struct host *host, const struct node *node, struct device *device,
		 enum read_level level);

/* Whether the NVMe namespace of that name in /dev has a controller that takes I/O, or may have. */
bool namespace_has_usable_path(const struct host *host, const char *device);
