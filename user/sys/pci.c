// SPDX-License-Identifier: MIT
#include "sys/pci.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "sys/sysfs.h"
#include "util/parse.h"

#define MAX_LANES 32 /* a link that is down reads as 63 or 255 */

static struct pcie_link read_link(int device, const char *prefix)
{
	static const struct unit units[] = { { "GT/s PCIe", 1000 }, { "GT/s", 1000 }, { 0 } };
	char path[32], speed[32];
	double mt_per_s;
	uint64_t lanes;

	snprintf(path, sizeof(path), "%s_link_speed", prefix);
	sysfs_read(device, path, speed, sizeof(speed));
	snprintf(path, sizeof(path), "%s_link_width", prefix);
	sysfs_read_u64(device, path, &lanes);
	if (parse_quantity(speed, units, &mt_per_s) || mt_per_s > UINT32_MAX || lanes > MAX_LANES)
		return (struct pcie_link){ 0 };
	return (struct pcie_link){ (uint32_t)mt_per_s, (uint32_t)lanes };
}

struct pci_device pci_read(int root, const char *path)
{
	int device = openat(root, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct pci_device read = { .numa_node = -1 };
	uint64_t node;

	if (device < 0)
		return read;
	if (!sysfs_read_u64(device, "numa_node", &node) && node <= INT_MAX)
		read.numa_node = (int)node;
	read.link = read_link(device, "current");
	read.own_best = read_link(device, "max");
	read.slot_best = read_link(device, "../max");
	close(device);
	return read;
}
