// SPDX-License-Identifier: MIT
#include "record/write_health.h"

#include <string.h>

#include "record/write.h"

static void add_unless_negative(struct json object, const char *key, int value)
{
	if (value < 0)
		json_add_null(object, key);
	else
		json_add_u64(object, key, (uint64_t)value);
}

/* Every line of a recording has these, so what is usual is left out. */
static void add_if_true(struct json object, const char *key, bool value)
{
	if (value)
		json_add_bool(object, key, true);
}

static void add_unless_zero(struct json object, const char *key, uint64_t value)
{
	if (value)
		json_add_u64(object, key, value);
}

static void add_bad_blocks(struct json list, const struct array_member *member)
{
	for (size_t i = 0; i < member->bad_block_count; i++) {
		struct json pair = json_add_array(list, NULL);

		json_add_u64(pair, NULL, member->bad_blocks[i].first);
		json_add_u64(pair, NULL, member->bad_blocks[i].count);
	}
}

static void add_member(struct json object, const struct array_member *member)
{
	json_add_string(object, "name", member->name);
	json_add_string(object, "device", member->device);
	json_add_string(object, "role", member_role_name(member->role));
	add_unless_negative(object, "slot", member->slot);
	json_add_strings(object, "drives", &member->drives);
	if (member->arrays.count)
		json_add_strings(object, "arrays", &member->arrays);
	if (strcmp(member->disk, member->device) != 0)
		json_add_string(object, "disk", member->disk);
	add_if_true(object, "vanished", member->has_vanished);
	add_if_true(object, "unreachable", member->is_unreachable);
	for (unsigned int bit = 0; bit < MEMBER_FLAG_COUNT; bit++)
		add_if_true(object, member_flag_name(bit), member->flags >> bit & 1);
	if (member->bad_block_count)
		add_bad_blocks(json_add_array(object, "bad_blocks"), member);
	add_if_true(object, "more_bad_blocks", member->has_more_bad_blocks);
}

static void add_sync(struct json object, const struct md_array *array)
{
	const struct array_health *health = &array->health;
	struct json sync;

	json_add_unless_empty(object, "sync_action", health->sync_action);
	if (array->sync_wait)
		json_add_string(object, "sync_wait", sync_wait_name(array->sync_wait));
	if (!health->is_syncing)
		return;
	sync = json_add_object(object, "sync");
	json_add_u64(sync, "done_bytes", health->sync_done_bytes);
	json_add_u64(sync, "total_bytes", health->sync_total_bytes);
	json_add_u64(sync, "bytes_per_s", health->sync_bytes_per_s);
	add_unless_zero(sync, "min_bytes_per_s", array->least_bytes_per_s);
}

static void add_array(struct json object, const struct md_array *array)
{
	const struct array_health *health = &array->health;
	struct json members;

	json_add_string(object, "device", array->name);
	json_add_u64(object, "diskseq", array->diskseq);
	json_add_string(object, "condition", condition_name(array->redundancy.condition));
	add_unless_negative(object, "survives_failures", array->redundancy.tolerated);
	json_add_unless_empty(object, "error", array->failure.text);
	json_add_string(object, "state", health->state);
	json_add_string(object, "level", array->level);
	json_add_unless_empty(object, "container", array->container);
	json_add_u64(object, "slots", health->slots);
	json_add_u64(object, "missing", health->missing);
	add_unless_zero(object, "layout", array->layout);
	add_unless_zero(object, "chunk_bytes", array->chunk_bytes);
	add_unless_zero(object, "member_sectors", array->member_sectors);
	add_unless_zero(object, "old_slots", array->old_slots);
	add_unless_zero(object, "old_layout", array->old_layout);
	add_if_true(object, "write_behind", array->has_write_behind);
	add_if_true(object, "needs_journal", array->needs_journal);
	add_if_true(object, "bad_blocks_read", health->knows_bad_blocks);
	add_sync(object, array);
	members = json_add_array(object, "members");
	for (size_t i = 0; i < health->member_count; i++)
		add_member(json_add_object(members, NULL), &health->members[i]);
}

static void add_arrays(struct json object, const struct md_arrays *arrays)
{
	struct json chosen = json_add_array(object, "arrays"), others = { 0 };

	for (const struct md_array *array = arrays->items; array < arrays->items + arrays->count;
	     array++) {
		bool is_other =
			array->is_left_out || array->redundancy.condition == CONDITION_CONTAINER;

		if (is_other && !others.node)
			others = json_add_array(object, "other_arrays");
		add_array(json_add_object(is_other ? others : chosen, NULL), array);
	}
}

void health_json_add(struct json object, const struct health *health,
		     const struct traced_disks *traced)
{
	struct json drives = json_add_array(object, "drives");

	for (size_t i = 0; i < health->drive_count; i++) {
		const struct drive_health *drive = &health->drives[i];
		const struct traced_disk *entry = traced_disks_find(traced, drive->diskseq);
		struct json item = json_add_object(drives, NULL);
		struct row_key key = { .diskseq = drive->diskseq };

		if (entry)
			row_key_set_disk(&key, entry->disk);
		trace_json_add_disk(item, &key);
		json_add_string(item, "controller_state", drive->controller.state);
		json_add_unless_empty(item, "ana_state", drive->controller.ana_state);
		add_if_true(item, "no_usable_path",
			    entry && health_has_no_usable_path(health, traced, entry->disk));
		add_unless_negative(item, "numa_node", drive->controller.numa_node);
	}
	add_arrays(object, &health->arrays);
}
