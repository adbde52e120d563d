// SPDX-License-Identifier: MIT
#include "checks/print_audit.h"

#include <string.h>

#include "model/print_findings.h"

/* Negative is unknown, and is left out. */
static void add_known(struct json object, const char *key, int number)
{
	if (number >= 0)
		json_add_u64(object, key, (uint64_t)number);
}

static void add_link(struct json parent, const char *key, struct pcie_link link)
{
	struct json object;

	if (!pcie_link_is_known(link))
		return;
	object = json_add_object(parent, key);
	json_add_real(object, "gt_per_s", link.mt_per_s / 1000.0);
	json_add_u64(object, "lanes", link.lanes);
}

static void add_pci(struct json object, const struct pci_device *pci)
{
	add_known(object, "numa_node", pci->numa_node);
	add_link(object, "link", pci->link);
	add_link(object, "best_link", pci->own_best);
	add_link(object, "slot_link", pci->slot_best);
}

static void add_wear(struct json object, const struct wear *wear)
{
	json_add_u64(object, "critical_warning", wear->critical_warning);
	json_add_u64(object, "used_percent", wear->used_percent);
	json_add_u64(object, "spare_percent", wear->spare_percent);
	json_add_real(object, "written_tb", wear->written_bytes / 1e12);
	json_add_u64(object, "media_errors", wear->media_errors);
}

static void add_drive(struct json object, const struct inventory_drive *drive)
{
	const struct disk *disk = drive->disk;
	struct json queues;

	json_add_string(object, "device", disk->device);
	json_add_unless_empty(object, "path", disk->is_path ? disk->name : "");
	json_add_unless_empty(object, "serial", disk->serial);
	json_add_unless_empty(object, "model", disk->model);
	json_add_unless_empty(object, "firmware", disk->firmware);
	json_add_unless_empty(object, "transport", disk->transport);
	json_add_unless_empty(object, "address", disk->address);
	json_add_unless_empty(object, "scheduler", disk->state.scheduler);
	json_add_unless_empty(object, "path_policy", drive->path_policy);
	json_add_u64(object, "size_bytes", disk->state.size_bytes);
	add_pci(object, &drive->pci);
	if (drive->is_pcie && !drive->wear_failure.text[0])
		add_wear(json_add_object(object, "wear"), &drive->wear);
	queues = json_add_array(object, "queues");
	for (uint32_t i = 0; i < disk->queues.count; i++) {
		struct json queue = json_add_object(queues, NULL);

		json_add_u64(queue, "queue", i);
		json_add_string(queue, "type", queue_type_name(disk->queues.items[i].type));
		json_add_string(queue, "cpus", disk->queues.items[i].cpus);
		add_known(queue, "irq", disk->queues.items[i].irq);
		add_known(queue, "irq_cpu", drive->irq_cpus[i]);
	}
}

static void add_arrays(struct json list, const struct inventory *inventory)
{
	for (size_t i = 0; i < inventory->arrays.count; i++) {
		const struct md_array *array = &inventory->arrays.items[i];
		struct json object = json_add_object(list, NULL);

		json_add_string(object, "name", array->name);
		json_add_string(object, "level", array->level);
		json_add_u64(object, "slots", array->health.slots);
		if (array->near_copies) {
			json_add_u64(object, "near_copies", array->near_copies);
			json_add_u64(object, "far_copies", array->far_copies);
		}
		if (inventory->settings) {
			json_add_u64(object, "chunk_bytes", inventory->settings[i].chunk_bytes);
			json_add_unless_empty(object, "consistency_policy",
					      inventory->settings[i].crash_policy);
		}
	}
}

static void add_mount(struct json object, const struct xfs_mount *mount)
{
	json_add_string(object, "target", mount->target);
	json_add_unless_empty(object, "device", mount->device);
	json_add_u64(object, "stripe_unit_bytes", mount->stripe_unit_bytes);
	json_add_u64(object, "stripe_width_bytes", mount->stripe_width_bytes);
	json_add_u64(object, "log_buffer_bytes", mount->log_buffer_bytes);
	json_add_bool(object, "noatime", mount->has_noatime);
}

static void add_nic(struct json object, const struct inventory_nic *nic)
{
	json_add_string(object, "name", nic->name);
	json_add_u64(object, "mtu_bytes", nic->mtu);
	if (nic->mbit_per_s)
		json_add_u64(object, "mbit_per_s", nic->mbit_per_s);
	add_pci(object, &nic->pci);
	json_add_u64(object, "irqs", nic->irq_count);
	json_add_u64(object, "remote_irqs", nic->remote_irq_count);
}

static void add_node(struct json document, const struct inventory *inventory)
{
	struct json list = json_add_array(document, "nvme_interrupts"), object;

	for (size_t i = 0; i < inventory->interrupts.count; i++) {
		const struct interrupt *interrupt = &inventory->interrupts.items[i];

		if (!strstr(interrupt->handlers, "nvme"))
			continue;
		object = json_add_object(list, NULL);
		json_add_u64(object, "irq", interrupt->number);
		json_add_string(object, "handlers", interrupt->handlers);
		json_add_u64(object, "count", interrupt->count);
		add_known(object, "busiest_cpu", interrupt->busiest_cpu);
	}
	list = json_add_array(document, "huge_pages");
	for (size_t i = 0; i < inventory->pool_count; i++) {
		object = json_add_object(list, NULL);
		json_add_u64(object, "page_bytes", inventory->pools[i].page_bytes);
		json_add_u64(object, "reserved", inventory->pools[i].reserved);
		json_add_u64(object, "free", inventory->pools[i].free);
	}
	if (inventory->interrupts.cpu_count)
		json_add_u64(document, "cpus", inventory->interrupts.cpu_count);
	json_add_unless_empty(document, "hostname", inventory->host.hostname);
	json_add_unless_empty(document, "kernel", inventory->host.kernel);
}

int audit_print_json(FILE *stream, const struct audit *audit)
{
	const struct inventory *inventory = audit->inventory;
	struct json document = json_begin(), list;

	findings_add_json(document, &audit->findings);
	json_add_strings(document, "gaps", &audit->unchecked);
	list = json_add_array(document, "drives");
	for (size_t i = 0; i < inventory->drive_count; i++)
		add_drive(json_add_object(list, NULL), &inventory->drives[i]);
	add_arrays(json_add_array(document, "arrays"), inventory);
	list = json_add_array(document, "xfs");
	for (size_t i = 0; i < inventory->mount_count; i++)
		add_mount(json_add_object(list, NULL), &inventory->mounts[i]);
	list = json_add_array(document, "nics");
	for (size_t i = 0; i < inventory->nic_count; i++)
		add_nic(json_add_object(list, NULL), &inventory->nics[i]);
	add_node(document, inventory);
	return json_finish(document, stream);
}
