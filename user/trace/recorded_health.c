// SPDX-License-Identifier: MIT
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "trace/recorded.h"

static void read_member(const struct field *object, struct array_member *member)
{
	struct field role = field_need(object, "role"), slot = field_get(object, "slot");

	FIELD_TEXT(field_need(object, "name"), member->name);
	FIELD_TEXT(field_need(object, "device"), member->device);
	member->slot = slot.node ? (int)field_number(slot, INT_MAX) : NO_SLOT;
	for (member->role = 0; member->role < MEMBER_ROLES; member->role++)
		if (strcmp(field_word(role), member_role_name(member->role)) == 0)
			return;
	member->role = MEMBER_SPARE;
	field_fail(&role, "is '%.32s', which is no member's role", field_word(role));
}

static void read_array(const struct field *object, struct array_health *array)
{
	struct field sync = field_get(object, "sync"), members = field_need(object, "members");

	FIELD_TEXT(field_need(object, "state"), array->state);
	FIELD_TEXT(field_get(object, "sync_action"), array->sync_action);
	array->slots = (uint32_t)field_number(field_need(object, "slots"), UINT32_MAX);
	array->missing = (uint32_t)field_number(field_need(object, "missing"), UINT32_MAX);
	if (sync.node) {
		array->is_syncing = true;
		array->sync_done_bytes = field_number(field_need(&sync, "done_bytes"), UINT64_MAX);
		array->sync_total_bytes =
			field_number(field_need(&sync, "total_bytes"), UINT64_MAX);
		array->sync_bytes_per_s =
			field_number(field_need(&sync, "bytes_per_s"), UINT64_MAX);
		if (!array->sync_total_bytes)
			field_fail(&sync, "has a total of 0 bytes");
	}
	array->members = calloc(field_length(&members) + 1, sizeof(*array->members));
	field_check_memory(object, !array->members);
	for (size_t i = 0; array->members && i < field_length(&members); i++) {
		struct field member = field_at(&members, i);

		read_member(&member, &array->members[array->member_count++]);
	}
}

static void read_controller(const struct field *object, struct controller_health *controller)
{
	struct field node = field_get(object, "numa_node");

	FIELD_TEXT(field_need(object, "controller_state"), controller->state);
	FIELD_TEXT(field_get(object, "ana_state"), controller->ana_state);
	controller->numa_node = node.node ? (int)field_number(node, INT_MAX) : NO_NUMA_NODE;
}

static void read_disks(struct field list, bool are_arrays, struct health *health)
{
	for (size_t i = 0; i < field_length(&list); i++) {
		struct field object = field_at(&list, i);
		struct disk_health disk = { .is_array = are_arrays };

		disk.diskseq = field_number(field_need(&object, "diskseq"), UINT64_MAX);
		if (are_arrays)
			read_array(&object, &disk.array);
		else
			read_controller(&object, &disk.controller);
		field_check_memory(&list, health_add(health, &disk));
	}
}

void recorded_health(const struct field *object, struct health *health)
{
	health_free(health);
	health->is_known = object->node;
	read_disks(field_get(object, "drives"), false, health);
	read_disks(field_get(object, "arrays"), true, health);
}
