// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sys/inventory.h"
#include "sys/sysfs.h"
#include "util/array_size.h"
#include "util/file.h"

/* Its namespaces share a controller, which is asked once. */
static void read_wear(const struct inventory *inventory, struct inventory_drive *drive,
		      enum wear_source source)
{
	const char *controller = drive->disk->controller;

	for (const struct inventory_drive *other = inventory->drives; other < drive; other++) {
		if (strcmp(other->disk->controller, controller) != 0)
			continue;
		drive->wear_failure = other->wear_failure;
		memcpy(drive->smart_log, other->smart_log, SMART_LOG_BYTES);
		return;
	}
	if (source == WEAR_UNWANTED)
		error_set_text(&drive->wear_failure, "it was not asked");
	else if (source == WEAR_FROM_CAPTURE)
		smart_log_read_captured(inventory->host.root, controller, drive->smart_log,
					&drive->wear_failure);
	else if (strcmp(drive->controller.state, "live") != 0)
		error_set_text(&drive->wear_failure, "its controller is not live");
	else
		smart_log_ask(controller, drive->smart_log, &drive->wear_failure);
}

static int read_drive(struct inventory *inventory, const struct disk *disk, enum wear_source source)
{
	struct inventory_drive *drive = &inventory->drives[inventory->drive_count++];
	int root = inventory->host.root;
	char path[DISK_NAME_SIZE + 32];

	*drive = (struct inventory_drive){
		.disk = disk,
		.is_pcie = !strcmp(disk->transport, "pcie"),
		.controller = controller_health_read(&inventory->host, disk),
		.pci.numa_node = -1,
		.irq_cpus = calloc(disk->queues.count + 1, sizeof(int)),
	};
	if (!drive->irq_cpus)
		return -ENOMEM;
	for (uint32_t i = 0; i < disk->queues.count; i++) {
		int irq = disk->queues.items[i].irq;

		drive->irq_cpus[i] =
			irq == NO_IRQ ? NO_CPU : inventory_irq_cpu(inventory, (uint64_t)irq);
	}
	snprintf(path, sizeof(path), "sys/block/%s/device/iopolicy", disk->device);
	if (disk->is_path)
		sysfs_read_label(root, path, drive->path_policy, sizeof(drive->path_policy));
	if (drive->is_pcie) {
		snprintf(path, sizeof(path), "sys/block/%s/device/device", disk->name);
		drive->pci = pci_read(root, path);
		read_wear(inventory, drive, source);
		drive->wear = wear_of(drive->smart_log);
	}
	return 0;
}

/* An NVMe multipath namespace has no queues, and its paths are the drives. */
static bool has_paths(const struct host *host, const char *name)
{
	for (size_t i = 0; i < host->disk_count; i++)
		if (host->disks[i]->is_path && !strcmp(host->disks[i]->device, name))
			return true;
	return false;
}

bool inventory_is_drive(const struct inventory *inventory, const char *name)
{
	static const char *const prefixes[] = { "nvme", "sd", "vd", "xvd" };
	bool is_hardware =
		sysfs_exists(inventory->host.root, path_of("sys/block/%s/device", name).text);

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		is_hardware |= text_starts_with(name, prefixes[i]);
	return is_hardware && !has_paths(&inventory->host, name);
}

/* What a copy has of a drive is checked, even if that is not its queues or its size. */
static bool is_stocked(const struct inventory *inventory, const struct disk *disk)
{
	int root = inventory->host.root;

	if (!inventory->is_copy)
		return disk->kind == DISK_BLK_MQ && disk->state.size_bytes &&
		       sysfs_exists(root, path_of("sys/block/%s/device", disk->name).text);
	return inventory_is_drive(inventory, disk->name) &&
	       (disk->state.size_bytes ||
		!sysfs_exists(root, path_of("sys/block/%s/size", disk->name).text));
}

int inventory_read_drives(struct inventory *inventory, enum wear_source source)
{
	const struct host *host = &inventory->host;
	int result = 0;

	inventory->drives = calloc(host->disk_count + 1, sizeof(*inventory->drives));
	if (!inventory->drives)
		return -ENOMEM;
	for (size_t i = 0; i < host->disk_count && !result; i++)
		if (is_stocked(inventory, host->disks[i]))
			result = read_drive(inventory, host->disks[i], source);
	return result;
}
