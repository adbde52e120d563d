// SPDX-License-Identifier: MIT
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "record/read.h"

static enum member_role read_role(struct field field)
{
	for (enum member_role role = 0; role < MEMBER_ROLES; role++)
		if (!strcmp(field_word(field), member_role_name(role)))
			return role;
	field_fail(&field, "is '%.32s', which is no member's role", field_word(field));
	return MEMBER_SPARE;
}

static void read_bad_blocks(struct field list, struct array_member *member)
{
	for (size_t i = 0; i < field_length(&list); i++) {
		struct field pair = field_at(&list, i);
		struct sector_range range;

		if (field_length(&pair) != 2) {
			field_fail(&pair, "is not a first sector and a count");
			return;
		}
		range.first = field_number(field_at(&pair, 0), MAX_SECTOR);
		range.count = field_number(field_at(&pair, 1), MAX_SECTOR);
		field_check_memory(&list, member_add_bad_blocks(member, range));
	}
}

/* For a line that does not name the member's drives. */
static void find_drive(const struct field *object, const struct traced_disks *traced,
		       struct array_member *member)
{
	const char *drive = member->device;

	for (size_t i = 0; i < traced->count; i++) {
		const struct disk *disk = traced->entries[i].disk;

		if (traced->entries[i].trace_state != TRACE_STATE_GONE && disk->serial[0] &&
		    !strcmp(disk->device, member->device))
			drive = disk->serial;
	}
	field_check_memory(object, strings_add(&member->drives, drive));
}

static void read_member(const struct field *object, const struct traced_disks *traced,
			struct array_member *member)
{
	struct field slot = field_get(object, "slot");

	FIELD_TEXT(field_need(object, "name"), member->name);
	FIELD_TEXT(field_need(object, "device"), member->device);
	FIELD_TEXT(field_get(object, field_has(object, "disk") ? "disk" : "device"), member->disk);
	member->slot = slot.node ? (int)field_number(slot, INT_MAX) : NO_SLOT;
	member->role = read_role(field_need(object, "role"));
	member->has_vanished = field_bool(field_get(object, "vanished"));
	member->is_unreachable = field_bool(field_get(object, "unreachable"));
	for (unsigned int bit = 0; bit < MEMBER_FLAG_COUNT; bit++)
		member->flags |= (unsigned int)field_bool(field_get(object, member_flag_name(bit)))
				 << bit;
	read_bad_blocks(field_get(object, "bad_blocks"), member);
	member->has_more_bad_blocks = field_bool(field_get(object, "more_bad_blocks"));
	field_texts(field_get(object, "arrays"), &member->arrays);
	field_texts(field_get(object, "drives"), &member->drives);
	if (!field_has(object, "drives"))
		find_drive(object, traced, member);
}

static uint32_t read_count(struct field field)
{
	return (uint32_t)field_number(field, UINT32_MAX);
}

static void read_sync(const struct field *object, struct md_array *array)
{
	struct field sync = field_get(object, "sync");
	struct array_health *health = &array->health;

	FIELD_TEXT(field_get(object, "sync_action"), health->sync_action);
	for (enum sync_wait wait = 0; wait < SYNC_WAITS; wait++)
		if (!strcmp(field_word(field_get(object, "sync_wait")), sync_wait_name(wait)))
			array->sync_wait = wait;
	if (!sync.node)
		return;
	health->is_syncing = true;
	health->sync_done_bytes = field_number(field_need(&sync, "done_bytes"), UINT64_MAX);
	health->sync_total_bytes = field_number(field_need(&sync, "total_bytes"), UINT64_MAX);
	health->sync_bytes_per_s = field_number(field_need(&sync, "bytes_per_s"), UINT64_MAX);
	array->least_bytes_per_s = field_number(field_get(&sync, "min_bytes_per_s"), UINT64_MAX);
	if (!health->sync_total_bytes)
		field_fail(&sync, "has a total of 0 bytes");
}

static void read_geometry(const struct field *object, const struct traced_disks *traced,
			  struct md_array *array)
{
	const struct traced_disk *entry = traced_disks_find(traced, array->diskseq);

	FIELD_TEXT(field_get(object, "level"), array->level);
	if (entry && !field_has(object, "level"))
		text_copy(array->level, sizeof(array->level), entry->disk->state.level);
	FIELD_TEXT(field_get(object, "container"), array->container);
	array->health.slots = read_count(field_need(object, "slots"));
	array->old_slots = read_count(field_get(object, "old_slots"));
	md_array_set_layout(array, read_count(field_get(object, "layout")));
	array->old_layout = read_count(field_get(object, "old_layout"));
	array->chunk_bytes = read_count(field_get(object, "chunk_bytes"));
	array->member_sectors = field_number(field_get(object, "member_sectors"), MAX_SECTOR);
}

static void read_array(const struct field *object, const struct traced_disks *traced,
		       struct md_array *array)
{
	struct field members = field_need(object, "members");
	struct array_health *health = &array->health;

	FIELD_TEXT(field_need(object, "device"), array->name);
	array->diskseq = field_number(field_need(object, "diskseq"), UINT64_MAX);
	FIELD_TEXT(field_get(object, "error"), array->failure.text);
	FIELD_TEXT(field_need(object, "state"), health->state);
	health->missing = read_count(field_need(object, "missing"));
	health->knows_bad_blocks = field_bool(field_get(object, "bad_blocks_read"));
	array->has_write_behind = field_bool(field_get(object, "write_behind"));
	array->needs_journal = field_bool(field_get(object, "needs_journal"));
	read_geometry(object, traced, array);
	read_sync(object, array);
	if (field_length(&members) > MAX_ARRAY_MEMBERS)
		field_fail(&members, "is over the limit of %d", MAX_ARRAY_MEMBERS);
	health->members = calloc(field_length(&members) + 1, sizeof(*health->members));
	field_check_memory(object, !health->members);
	for (size_t i = 0; health->members && i < field_length(&members); i++) {
		struct field member = field_at(&members, i);

		read_member(&member, traced, &health->members[health->member_count++]);
	}
}

static void read_arrays(struct field list, const struct traced_disks *traced, bool are_left_out,
			struct md_arrays *arrays)
{
	if (field_length(&list) > MAX_ARRAYS)
		field_fail(&list, "is over the limit of %d", MAX_ARRAYS);
	for (size_t i = 0; i < field_length(&list); i++) {
		struct field object = field_at(&list, i);
		struct md_array *array = md_arrays_add(arrays, "");

		field_check_memory(&list, !array);
		if (!array)
			return;
		array->is_left_out = are_left_out;
		read_array(&object, traced, array);
	}
}

static void read_drives(struct field list, struct health *health)
{
	for (size_t i = 0; i < field_length(&list); i++) {
		struct field object = field_at(&list, i), node = field_get(&object, "numa_node");
		struct drive_health drive = { 0 };

		drive.diskseq = field_number(field_need(&object, "diskseq"), UINT64_MAX);
		FIELD_TEXT(field_need(&object, "controller_state"), drive.controller.state);
		FIELD_TEXT(field_get(&object, "ana_state"), drive.controller.ana_state);
		drive.controller.numa_node =
			node.node ? (int)field_number(node, INT_MAX) : NO_NUMA_NODE;
		field_check_memory(&list, health_add_drive(health, &drive));
	}
}

void recorded_health(const struct field *object, const struct traced_disks *traced,
		     struct health *health)
{
	health_free(health);
	health->is_known = object->node;
	read_drives(field_get(object, "drives"), health);
	read_arrays(field_get(object, "arrays"), traced, false, &health->arrays);
	read_arrays(field_get(object, "other_arrays"), traced, true, &health->arrays);
	field_check_memory(object, redundancy_assess(&health->arrays));
}
