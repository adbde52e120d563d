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

static void add_drive(struct json object, const struct device *drive)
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
	json_add_unless_empty(object, "path_policy", drive->facts->path_policy);
	json_add_u64(object, "size_bytes", disk->state.size_bytes);
	add_pci(object, &drive->facts->pci);
	if (drive->facts->has_wear)
		add_wear(json_add_object(object, "wear"), &drive->facts->wear);
	queues = json_add_array(object, "queues");
	for (uint32_t i = 0; i < disk->queues.count; i++) {
		struct json queue = json_add_object(queues, NULL);

		json_add_u64(queue, "queue", i);
		json_add_string(queue, "type", queue_type_name(disk->queues.items[i].type));
		json_add_string(queue, "cpus", disk->queues.items[i].cpus);
		add_known(queue, "irq", disk->queues.items[i].irq);
		add_known(queue, "irq_cpu", drive->facts->irq_cpus[i]);
	}
}

static void add_arrays(struct json list, const struct node *node)
{
	for (size_t i = 0; i < node->arrays.count; i++) {
		const struct md_array *array = &node->arrays.items[i];
		struct json object = json_add_object(list, NULL);

		json_add_string(object, "name", array->name);
		json_add_string(object, "level", array->level);
		json_add_u64(object, "slots", array->health.slots);
		if (array->near_copies) {
			json_add_u64(object, "near_copies", array->near_copies);
			json_add_u64(object, "far_copies", array->far_copies);
		}
		if (node->facts.array_settings) {
			json_add_u64(object, "chunk_bytes",
				     node->facts.array_settings[i].chunk_bytes);
			json_add_unless_empty(object, "consistency_policy",
					      node->facts.array_settings[i].crash_policy);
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

static void add_nic(struct json object, const struct nic_facts *nic)
{
	json_add_string(object, "name", nic->name);
	json_add_u64(object, "mtu_bytes", nic->mtu);
	if (nic->mbit_per_s)
		json_add_u64(object, "mbit_per_s", nic->mbit_per_s);
	add_pci(object, &nic->pci);
	json_add_u64(object, "irqs", nic->irq_count);
	json_add_u64(object, "remote_irqs", nic->remote_irq_count);
}

static void add_node(struct json document, const struct node *node)
{
	struct json list = json_add_array(document, "nvme_interrupts"), object;

	for (size_t i = 0; i < node->facts.interrupts.count; i++) {
		const struct interrupt *interrupt = &node->facts.interrupts.items[i];

		if (!strstr(interrupt->handlers, "nvme"))
			continue;
		object = json_add_object(list, NULL);
		json_add_u64(object, "irq", interrupt->number);
		json_add_string(object, "handlers", interrupt->handlers);
		json_add_u64(object, "count", interrupt->count);
		add_known(object, "busiest_cpu", interrupt->busiest_cpu);
	}
	list = json_add_array(document, "huge_pages");
	for (size_t i = 0; i < node->facts.pool_count; i++) {
		object = json_add_object(list, NULL);
		json_add_u64(object, "page_bytes", node->facts.pools[i].page_bytes);
		json_add_u64(object, "reserved", node->facts.pools[i].reserved);
		json_add_u64(object, "free", node->facts.pools[i].free);
	}
	if (node->facts.interrupts.cpu_count)
		json_add_u64(document, "cpus", node->facts.interrupts.cpu_count);
	json_add_unless_empty(document, "hostname", node->hostname);
	json_add_unless_empty(document, "kernel", node->kernel);
}

void audit_print_json(FILE *stream, const struct node *node, const struct diagnosis *diagnosis)
{
	struct json document = json_begin(), list;
	struct strings unchecked = { 0 };

	findings_add_json(document, &diagnosis->findings);
	audit_list_unchecked(node, diagnosis, &unchecked);
	json_add_strings(document, "gaps", &unchecked);
	strings_free(&unchecked);
	list = json_add_array(document, "drives");
	FOR_EACH_DRIVE(drive, node)
		add_drive(json_add_object(list, NULL), drive);
	add_arrays(json_add_array(document, "arrays"), node);
	list = json_add_array(document, "xfs");
	for (size_t i = 0; i < node->facts.mount_count; i++)
		add_mount(json_add_object(list, NULL), &node->facts.mounts[i]);
	list = json_add_array(document, "nics");
	for (size_t i = 0; i < node->facts.nic_count; i++)
		add_nic(json_add_object(list, NULL), &node->facts.nics[i]);
	add_node(document, node);
	json_finish(document, stream);
}
