// SPDX-License-Identifier: MIT
#include "view/health_json.h"

#include "view/trace_json.h"

static void add_unless_negative(struct json object, const char *key, int value)
{
	if (value < 0)
		json_add_null(object, key);
	else
		json_add_u64(object, key, (uint64_t)value);
}

static void add_array(struct json object, const struct array_health *array)
{
	struct json members;

	json_add_string(object, "state", array->state);
	json_add_u64(object, "slots", array->slots);
	json_add_u64(object, "missing", array->missing);
	json_add_unless_empty(object, "sync_action", array->sync_action);
	if (array->is_syncing) {
		struct json sync = json_add_object(object, "sync");

		json_add_u64(sync, "done_bytes", array->sync_done_bytes);
		json_add_u64(sync, "total_bytes", array->sync_total_bytes);
		json_add_u64(sync, "bytes_per_s", array->sync_bytes_per_s);
	}
	members = json_add_array(object, "members");
	for (size_t i = 0; i < array->member_count; i++) {
		struct json member = json_add_object(members, NULL);

		json_add_string(member, "name", array->members[i].name);
		json_add_string(member, "device", array->members[i].device);
		json_add_string(member, "role", member_role_name(array->members[i].role));
		add_unless_negative(member, "slot", array->members[i].slot);
	}
}

static void add_controller(struct json object, const struct controller_health *controller)
{
	json_add_string(object, "controller_state", controller->state);
	json_add_unless_empty(object, "ana_state", controller->ana_state);
	add_unless_negative(object, "numa_node", controller->numa_node);
}

void health_json_add(struct json object, const struct health *health, const struct roster *roster)
{
	struct json drives = json_add_array(object, "drives");
	struct json arrays = json_add_array(object, "arrays");

	for (size_t i = 0; i < health->count; i++) {
		const struct disk_health *disk = &health->disks[i];
		const struct roster_entry *entry = roster_find(roster, disk->diskseq);
		struct json item = json_add_object(disk->is_array ? arrays : drives, NULL);
		struct row_key key = { .diskseq = disk->diskseq };

		if (entry)
			row_key_set_disk(&key, entry->disk);
		trace_json_add_disk(item, &key);
		if (disk->is_array)
			add_array(item, &disk->array);
		else
			add_controller(item, &disk->controller);
	}
}
