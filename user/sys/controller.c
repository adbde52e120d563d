// SPDX-License-Identifier: MIT
#include "sys/controller.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "sys/sysfs.h"

struct controller_health controller_health_read(const struct host *host, const struct disk *disk)
{
	struct controller_health health = { .numa_node = NO_NUMA_NODE };
	char path[DISK_NAME_SIZE + 16];
	uint64_t node;
	int directory;

	snprintf(path, sizeof(path), "sys/block/%s", disk->name);
	directory = disk->controller[0] ? openat(host->root, path, O_PATH | O_DIRECTORY | O_CLOEXEC)
					: -1;
	if (directory < 0)
		return health;
	sysfs_read_label(directory, "device/state", health.state, sizeof(health.state));
	sysfs_read_label(directory, "ana_state", health.ana_state, sizeof(health.ana_state));
	if (!sysfs_read_u64(directory, "device/numa_node", &node) && node <= INT_MAX)
		health.numa_node = (int)node;
	close(directory);
	return health;
}
