// SPDX-License-Identifier: MIT
#include "sys/device.h"

#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sys/interrupts.h"
#include "sys/pci.h"
#include "sys/smart.h"
#include "sys/sysfs.h"
#include "sys/wear.h"
#include "util/array_size.h"
#include "util/file.h"

static struct controller_health read_controller(const struct host *host, const struct disk *disk)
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

bool namespace_has_usable_path(const struct host *host, const char *device)
{
	for (size_t i = 0; i < host->disk_count; i++) {
		const struct disk *disk = host->disks[i];
		struct controller_health health;

		if (disk->kind != DISK_BLK_MQ || strcmp(disk->device, device) != 0)
			continue;
		health = read_controller(host, disk);
		if (!health.state[0] || path_is_usable(&health))
			return true;
	}
	return false;
}

/* An NVMe multipath namespace has no queues, and its paths are the drives. */
static bool has_paths(const struct host *host, const char *name)
{
	for (size_t i = 0; i < host->disk_count; i++)
		if (host->disks[i]->is_path && !strcmp(host->disks[i]->device, name))
			return true;
	return false;
}

/* A copy may lack the `device` link, so the name counts too. */
static bool is_hardware_in_copy(const struct host *host, const char *name)
{
	static const char *const prefixes[] = { "nvme", "sd", "vd", "xvd" };
	bool is_hardware = sysfs_exists(host->root, path_of("sys/block/%s/device", name).text);

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		is_hardware |= g_str_has_prefix(name, prefixes[i]);
	return is_hardware && !has_paths(host, name);
}

/* In a copy, a drive counts even if the files with its queues or its size are missing. */
static bool is_drive(const struct host *host, const struct disk *disk)
{
	if (!host->is_copy)
		return disk->kind == DISK_BLK_MQ && disk->state.size_bytes &&
		       sysfs_exists(host->root, path_of("sys/block/%s/device", disk->name).text);
	return is_hardware_in_copy(host, disk->name) &&
	       (disk->state.size_bytes ||
		!sysfs_exists(host->root, path_of("sys/block/%s/size", disk->name).text));
}

static struct drive_facts *read_facts(int root, const struct disk *disk)
{
	struct drive_facts *facts = g_new0(struct drive_facts, 1);

	facts->irq_cpus = g_new0(int, disk->queues.count);
	for (uint32_t i = 0; i < disk->queues.count; i++) {
		int irq = disk->queues.items[i].irq;

		facts->irq_cpus[i] =
			irq == NO_IRQ ? NO_CPU : interrupt_read_cpu(root, (uint64_t)irq);
	}
	if (disk->is_path)
		sysfs_read_label(root, path_of("sys/block/%s/device/iopolicy", disk->device).text,
				 facts->path_policy, sizeof(facts->path_policy));
	facts->pci.numa_node = NO_NUMA_NODE;
	if (disk_is_pcie(disk))
		facts->pci = pci_read(root, path_of("sys/block/%s/device/device", disk->name).text);
	return facts;
}

/* A controller is asked only once: its other namespaces get a copy of the answer. */
static void read_smart_log(const struct host *host, const struct node *node, struct device *drive,
			   enum read_level level)
{
	const char *controller = drive->disk->controller;
	struct drive_facts *facts = drive->facts;

	FOR_EACH_DRIVE(other, node) {
		if (other == drive || !disk_is_pcie(other->disk) ||
		    strcmp(other->disk->controller, controller) != 0)
			continue;
		facts->wear_failure = other->facts->wear_failure;
		memcpy(facts->smart_log, other->facts->smart_log, SMART_LOG_BYTES);
		return;
	}
	if (level == READ_CAPTURED_WEAR)
		smart_log_read_captured(host->root, controller, facts->smart_log,
					&facts->wear_failure);
	else if (strcmp(drive->controller.state, "live") != 0)
		error_set_text(&facts->wear_failure, "its controller is not live");
	else
		smart_log_ask(controller, facts->smart_log, &facts->wear_failure);
}

void device_read(const struct host *host, const struct node *node, struct device *device,
		 enum read_level level)
{
	device->controller = read_controller(host, device->disk);
	if (level < READ_FACTS || !is_drive(host, device->disk))
		return;
	device->facts = read_facts(host->root, device->disk);
	if (level < READ_WEAR || !disk_is_pcie(device->disk))
		return;
	read_smart_log(host, node, device, level);
	device->facts->has_wear = !device->facts->wear_failure.text[0];
	device->facts->wear = wear_of(device->facts->smart_log);
	if (device->facts->has_wear)
		device->controller.smart = smart_sample_of(device->facts->smart_log);
}
