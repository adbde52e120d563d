// SPDX-License-Identifier: MIT
/* From sysfs and not from netlink, so that a capture will do. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sys/inventory.h"
#include "sys/sysfs.h"
#include "util/file.h"
#include "util/parse.h"

static uint32_t read_u32(int directory, const char *name)
{
	uint64_t value;

	sysfs_read_u64(directory, name, &value);
	return value > INT_MAX ? 0 : (uint32_t)value;
}

/* Vectors that the driver has taken but not set up are in no line of /proc/interrupts. */
static void count_irqs(const struct inventory *inventory, int directory, const char *path,
		       struct inventory_nic *nic)
{
	struct strings irqs;

	sysfs_list(directory, path, &irqs);
	nic->irqs = calloc(irqs.count + 1, sizeof(*nic->irqs));
	for (size_t i = 0; nic->irqs && i < irqs.count; i++) {
		uint64_t irq;
		int cpu;

		if (parse_u64(irqs.items[i], &irq) || !interrupts_find(&inventory->interrupts, irq))
			continue;
		cpu = inventory_irq_cpu(inventory, irq);
		nic->irqs[nic->irq_count++] = (uint32_t)irq;
		nic->remote_irq_count += cpu != NO_CPU && nic->pci.numa_node >= 0 &&
					 nic->local_cpus[0] &&
					 !parse_list_has(nic->local_cpus, (uint64_t)cpu);
	}
	strings_free(&irqs);
}

/* The device's own list ends with its page, and its NUMA node's does not. */
static int read_local_cpus(int root, int directory, const char *path, struct inventory_nic *nic)
{
	const struct path of_node =
		path_of("sys/devices/system/node/node%d/cpulist", nic->pci.numa_node);

	return sysfs_exists(root, of_node.text)
		       ? sysfs_read_cpu_list(root, of_node.text, &nic->local_cpus)
		       : sysfs_read_cpu_list(directory, path, &nic->local_cpus);
}

static int read_nic(struct inventory *inventory, int directory, const char *name)
{
	struct inventory_nic *nic = &inventory->nics[inventory->nic_count];
	/* A virtio device is the child of its PCI device. */
	bool is_pci = !sysfs_exists(directory, "device/../numa_node") ||
		      sysfs_exists(directory, "device/numa_node");
	char state[16];

	sysfs_read(directory, "operstate", state, sizeof(state));
	if (strcmp(state, "up") != 0 || !sysfs_exists(directory, "device"))
		return 0;
	inventory->nic_count++;
	text_escape(nic->name, sizeof(nic->name), name, ESCAPE_NON_ASCII);
	nic->mtu = read_u32(directory, "mtu");
	nic->mbit_per_s = read_u32(directory, "speed");
	nic->pci = pci_read(directory, is_pci ? "device" : "device/..");
	if (read_local_cpus(inventory->host.root, directory,
			    is_pci ? "device/local_cpulist" : "device/../local_cpulist", nic))
		return -ENOMEM;
	count_irqs(inventory, directory, is_pci ? "device/msi_irqs" : "device/../msi_irqs", nic);
	return 0;
}

int inventory_read_nics(struct inventory *inventory)
{
	struct strings names;
	int result = 0;

	if (sysfs_list(inventory->host.root, "sys/class/net", &names))
		return inventory_add_coverage_warning(
			inventory, "NICs", &(struct error){ .text = "cannot list sys/class/net" });
	inventory->nics = calloc(names.count + 1, sizeof(*inventory->nics));
	for (size_t i = 0; inventory->nics && i < names.count && !result; i++) {
		char path[NAME_MAX + 16];
		int directory;

		snprintf(path, sizeof(path), "sys/class/net/%s", names.items[i]);
		directory = openat(inventory->host.root, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
		if (directory < 0)
			continue;
		result = read_nic(inventory, directory, names.items[i]);
		close(directory);
	}
	strings_free(&names);
	return inventory->nics ? result : -ENOMEM;
}
