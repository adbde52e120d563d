// SPDX-License-Identifier: MIT
/* Reads NICs from sysfs and not from netlink, so that it works on a capture too. */
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sys/interrupts.h"
#include "sys/node.h"
#include "sys/pci.h"
#include "sys/sysfs.h"
#include "util/file.h"
#include "util/parse.h"

static uint32_t read_u32(int directory, const char *name)
{
	uint64_t value;

	sysfs_read_u64(directory, name, &value);
	return value > INT_MAX ? 0 : (uint32_t)value;
}

/* Vectors that the driver has allocated but not set up are missing from /proc/interrupts. */
static void count_irqs(int root, const struct interrupts *interrupts, int directory,
		       const char *path, struct nic_facts *nic)
{
	struct strings irqs;

	sysfs_list(directory, path, &irqs);
	nic->irqs = g_new0(uint32_t, irqs.count);
	for (size_t i = 0; i < irqs.count; i++) {
		uint64_t irq;
		int cpu;

		if (parse_u64(irqs.items[i], &irq) || !interrupts_find(interrupts, irq))
			continue;
		cpu = interrupt_read_cpu(root, irq);
		nic->irqs[nic->irq_count++] = (uint32_t)irq;
		nic->remote_irq_count += cpu != NO_CPU && nic->pci.numa_node >= 0 &&
					 nic->local_cpus[0] &&
					 !parse_list_has(nic->local_cpus, (uint64_t)cpu);
	}
	strings_free(&irqs);
}

/* The device's own list is cut off at one page, so its NUMA node's list is preferred. */
static void read_local_cpus(int root, int directory, const char *path, struct nic_facts *nic)
{
	const struct path of_node =
		path_of("sys/devices/system/node/node%d/cpulist", nic->pci.numa_node);

	if (sysfs_exists(root, of_node.text))
		sysfs_read_cpu_list(root, of_node.text, &nic->local_cpus);
	else
		sysfs_read_cpu_list(directory, path, &nic->local_cpus);
}

static void read_nic(int root, struct node_facts *facts, int directory, const char *name)
{
	struct nic_facts *nic = &facts->nics[facts->nic_count];
	/* A virtio device is the child of its PCI device. */
	bool is_pci = !sysfs_exists(directory, "device/../numa_node") ||
		      sysfs_exists(directory, "device/numa_node");
	char state[16];

	sysfs_read(directory, "operstate", state, sizeof(state));
	if (strcmp(state, "up") != 0 || !sysfs_exists(directory, "device"))
		return;
	facts->nic_count++;
	text_escape(nic->name, sizeof(nic->name), name, ESCAPE_NON_ASCII);
	nic->mtu = read_u32(directory, "mtu");
	nic->mbit_per_s = read_u32(directory, "speed");
	nic->pci = pci_read(directory, is_pci ? "device" : "device/..");
	read_local_cpus(root, directory,
			is_pci ? "device/local_cpulist" : "device/../local_cpulist", nic);
	count_irqs(root, &facts->interrupts, directory,
		   is_pci ? "device/msi_irqs" : "device/../msi_irqs", nic);
}

void node_read_nics(const struct host *host, struct node_facts *facts)
{
	struct strings names;

	if (sysfs_list(host->root, "sys/class/net", &names)) {
		node_facts_add_unread(facts, "NICs", "cannot list sys/class/net");
		return;
	}
	facts->nics = g_new0(struct nic_facts, names.count);
	for (size_t i = 0; i < names.count; i++) {
		int directory = openat(host->root, path_of("sys/class/net/%s", names.items[i]).text,
				       O_PATH | O_DIRECTORY | O_CLOEXEC);

		if (directory < 0)
			continue;
		read_nic(host->root, facts, directory, names.items[i]);
		close(directory);
	}
	strings_free(&names);
}
