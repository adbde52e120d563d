// SPDX-License-Identifier: MIT
#include "record/write_topology.h"

#include "model/names.h"

static void add_queues(struct json array, const struct hw_queues *queues)
{
	for (uint32_t i = 0; i < queues->count; i++) {
		const struct hw_queue *queue = &queues->items[i];
		struct json object = json_add_object(array, NULL);

		json_add_u64(object, "queue", i);
		json_add_string(object, "type", queue_type_name(queue->type));
		json_add_string(object, "cpus", queue->cpus);
		if (queue->irq == NO_IRQ)
			json_add_null(object, "irq");
		else
			json_add_u64(object, "irq", (uint64_t)queue->irq);
		if (queue->tags)
			json_add_u64(object, "tags", queue->tags);
	}
}

static void add_drive_details(struct json object, const struct disk *disk)
{
	json_add_unless_empty(object, "controller", disk->controller);
	json_add_unless_empty(object, "transport", disk->transport);
	json_add_unless_empty(object, "address", disk->address);
	json_add_unless_empty(object, "model", disk->model);
	json_add_unless_empty(object, "serial", disk->serial);
	json_add_unless_empty(object, "firmware", disk->firmware);
	json_add_unless_empty(object, "wwid", disk->wwid);
	if (!disk->is_partial)
		json_add_bool(object, "rotational", disk->rotational);
	json_add_unless_empty(object, "scheduler", disk->state.scheduler);
	add_queues(json_add_array(object, "queues"), &disk->queues);
}

static void add_array_details(struct json object, const struct disk *disk)
{
	json_add_unless_empty(object, "level", disk->state.level);
	json_add_unless_empty(object, "sync_action", disk->state.sync_action);
	json_add_u64(object, "chunk_bytes", disk->state.chunk_bytes);
	json_add_strings(object, "members", &disk->members);
}

static void add_disks(struct json drives, struct json arrays, const struct traced_disks *traced)
{
	static const char *const states[] = {
		[TRACE_STATE_TRACED] = "traced",
		[TRACE_STATE_REFUSED] = "refused",
		[TRACE_STATE_GONE] = "gone",
	};

	for (size_t i = 0; i < traced->count; i++) {
		const struct traced_disk *entry = &traced->entries[i];
		const struct disk *disk = entry->disk;
		struct json object;

		if (!states[entry->trace_state])
			continue;
		object = json_add_object(disk->kind == DISK_MD ? arrays : drives, NULL);
		json_add_string(object, "device", disk->device);
		json_add_unless_empty(object, "path", disk->is_path ? disk->name : "");
		json_add_u64(object, "diskseq", disk->state.diskseq);
		json_add_string(object, "state", states[entry->trace_state]);
		json_add_u64(object, "size_bytes", disk->state.size_bytes);
		if (disk->kind == DISK_MD)
			add_array_details(object, disk);
		else
			add_drive_details(object, disk);
	}
}

static void add_features(struct json list, uint32_t features, uint32_t first, uint32_t count)
{
	for (uint32_t feature = first; feature < first + count; feature++)
		if (features & BIT(feature))
			json_add_string(list, NULL, feature_word(feature));
}

void topology_json_add(struct json object, const struct topology *topology)
{
	uint32_t features = topology->traced->features;
	struct json drives;

	json_add_string(object, "hostname", topology->host->hostname);
	json_add_string(object, "kernel", topology->host->kernel);
	add_features(json_add_array(object, "stages"), features, 0, STAGE_COUNT);
	add_features(json_add_array(object, "collectors"), features, FIRST_COLLECTOR,
		     COLLECTOR_COUNT);
	json_add_bool(object, "lean", features & BIT(FEATURE_LEAN));
	json_add_strings(object, "gaps", topology->coverage_warnings);
	drives = json_add_array(object, "drives");
	add_disks(drives, json_add_array(object, "arrays"), topology->traced);
}
