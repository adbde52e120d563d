// SPDX-License-Identifier: MIT
/* Every line of a recording has these fields, so default values are left out. */
#include "record/health_json.h"

#include <string.h>

#include "model/print_json.h"
#include "record/device_fields_json.h"
#include "record/smart_json.h"
#include "util/json_schema.h"

static void write_disk(struct json object, const char *key, const void *place)
{
	const struct array_member *member = place;

	if (strcmp(member->disk, member->device) != 0)
		json_add_string(object, key, member->disk);
}

static void read_disk(const struct field *field, void *place)
{
	struct array_member *member = place;

	if (field->node)
		FIELD_TEXT(*field, member->disk);
	else
		text_copy(member->disk, sizeof(member->disk), member->device);
}

/* Each flag is a key of the member itself. */
static void write_flags(struct json object, const char *key, const void *flags)
{
	(void)key;
	for (unsigned int bit = 0; bit < MEMBER_FLAG_COUNT; bit++)
		if (*(const unsigned int *)flags >> bit & 1)
			json_add_bool(object, member_flag_name(bit), true);
}

static void read_flags(const struct field *field, void *flags)
{
	for (unsigned int bit = 0; bit < MEMBER_FLAG_COUNT; bit++)
		if (field_bool(field_get(field->parent, member_flag_name(bit))))
			*(unsigned int *)flags |= 1U << bit;
}

#define JSON_OWNER struct sector_range
/* clang-format off */
static const struct json_schema range_schema = JSON_TUPLE_OF(
	JSON_U64("first", first, JSON_ALWAYS, .most = MAX_SECTOR),
	JSON_U64("count", count, JSON_ALWAYS, .most = MAX_SECTOR));
/* clang-format on */
#undef JSON_OWNER

#define JSON_OWNER struct array_member
/* clang-format off */
static const struct json_schema member_schema = JSON_SCHEMA_OF(
	JSON_TEXT("name", name, JSON_REQUIRED),
	JSON_TEXT("device", device, JSON_REQUIRED),
	JSON_CHOICE("role", role, member_role_name, MEMBER_ROLES, JSON_REQUIRED),
	JSON_INDEX("slot", slot, JSON_ALWAYS),
	JSON_TEXTS("drives", drives, JSON_ALWAYS),
	JSON_TEXTS("arrays", arrays, JSON_IF_SET),
	JSON_WHOLE("disk", write_disk, read_disk),
	JSON_BOOL("vanished", has_vanished, JSON_IF_SET),
	JSON_BOOL("unreachable", is_unreachable, JSON_IF_SET),
	JSON_CUSTOM("flags", flags, write_flags, read_flags),
	JSON_LIST("bad_blocks", bad_blocks, bad_block_count, range_schema, JSON_IF_SET),
	JSON_BOOL("more_bad_blocks", has_more_bad_blocks, JSON_IF_SET));
/* clang-format on */
#undef JSON_OWNER

#define JSON_OWNER struct md_array
/* clang-format off */
static const struct json_schema sync_schema = JSON_SCHEMA_OF(
	JSON_U64("done_bytes", health.sync_done_bytes, JSON_REQUIRED),
	JSON_U64("total_bytes", health.sync_total_bytes, JSON_REQUIRED),
	JSON_U64("bytes_per_s", health.sync_bytes_per_s, JSON_REQUIRED),
	JSON_U64("min_bytes_per_s", least_bytes_per_s, JSON_IF_SET));
/* clang-format on */
#undef JSON_OWNER

static void write_sync(struct json object, const char *key, const void *array)
{
	if (((const struct md_array *)array)->health.is_syncing)
		json_schema_write(&sync_schema, array, json_add_object(object, key));
}

static void read_sync(const struct field *field, void *place)
{
	struct md_array *array = place;

	array->health.is_syncing = field->node;
	if (!field->node)
		return;
	json_schema_read(&sync_schema, array, field);
	if (!array->health.sync_total_bytes)
		field_fail(field, "has a total of 0 bytes");
}

/* Each row of device_fields[] is a key of the array itself. */
static void write_fields(struct json object, const char *key, const void *array)
{
	(void)key;
	device_fields_json_add(object, &(struct device_parts){ .array = array });
}

static void read_fields(const struct field *field, void *array)
{
	device_fields_json_read(field->parent, PART_ARRAY, array);
}

static void write_condition(struct json object, const char *key, const void *condition)
{
	json_add_string(object, key, condition_name(*(const enum array_condition *)condition));
}

static void write_tolerated(struct json object, const char *key, const void *tolerated)
{
	json_add_index(object, key, *(const int *)tolerated);
}

#define JSON_OWNER struct md_array
/* clang-format off */
static const struct json_schema array_schema = JSON_SCHEMA_OF(
	JSON_TEXT("device", name, JSON_REQUIRED),
	JSON_U64("diskseq", diskseq, JSON_REQUIRED),
	JSON_CUSTOM("condition", redundancy.condition, write_condition, NULL),
	JSON_CUSTOM("survives_failures", redundancy.tolerated, write_tolerated, NULL),
	JSON_TEXT("error", failure.text, JSON_IF_SET),
	JSON_TEXT("state", health.state, JSON_REQUIRED),
	JSON_TEXT("level", level, JSON_ALWAYS),
	JSON_TEXT("container", container, JSON_IF_SET),
	JSON_WHOLE("fields", write_fields, read_fields),
	JSON_U32("layout", layout, JSON_IF_SET),
	JSON_U64("chunk_bytes", chunk_bytes, JSON_IF_SET, .most = UINT32_MAX),
	JSON_U64("member_sectors", member_sectors, JSON_IF_SET, .most = MAX_SECTOR),
	JSON_U32("old_slots", old_slots, JSON_IF_SET),
	JSON_U32("old_layout", old_layout, JSON_IF_SET),
	JSON_BOOL("write_behind", has_write_behind, JSON_IF_SET),
	JSON_BOOL("needs_journal", needs_journal, JSON_IF_SET),
	JSON_BOOL("bad_blocks_read", health.knows_bad_blocks, JSON_IF_SET),
	JSON_TEXT("sync_action", health.sync_action, JSON_IF_SET),
	JSON_CHOICE("sync_wait", sync_wait, sync_wait_name, SYNC_WAITS, JSON_IF_SET),
	JSON_WHOLE("sync", write_sync, read_sync),
	JSON_LIST("members", health.members, health.member_count, member_schema, JSON_REQUIRED,
		  .most = MAX_ARRAY_MEMBERS));
/* clang-format on */
#undef JSON_OWNER

static void add_arrays(struct json object, const struct md_arrays *arrays)
{
	struct json chosen = json_add_array(object, "arrays"), others = { 0 };

	for (const struct md_array *array = arrays->items; array < arrays->items + arrays->count;
	     array++) {
		bool is_other =
			array->is_left_out || array->redundancy.condition == CONDITION_CONTAINER;

		if (is_other && !others.node)
			others = json_add_array(object, "other_arrays");
		json_schema_write(&array_schema, array,
				  json_add_object(is_other ? others : chosen, NULL));
	}
}

void health_json_add(struct json object, const struct node *node)
{
	const struct json drives = json_add_array(object, "drives");

	FOR_EACH_DEVICE(device, node) {
		struct row_key key = { 0 };
		struct json item;

		if (!device_controller(device))
			continue;
		item = json_add_object(drives, NULL);
		row_key_set_disk(&key, device->disk);
		trace_json_add_disk(item, &key);
		device_fields_json_add(item,
				       &(struct device_parts){ .controller = &device->controller });
		if (device_has_no_usable_path(node, device))
			json_add_bool(item, "no_usable_path", true);
		smart_json_add(item, &device->controller.smart);
	}
	add_arrays(object, &node->arrays);
}

/* For a line that does not name the member's drives. */
static void find_drive(const struct node *node, struct array_member *member)
{
	const char *drive = member->device;

	FOR_EACH_DEVICE(device, node)
		if (!device_is_gone(device) && device->disk->serial[0] &&
		    !strcmp(device->disk->device, member->device))
			drive = device->disk->serial;
	strings_add(&member->drives, drive);
}

static void read_array(const struct field *object, const struct node *node, struct md_array *array)
{
	const struct field members = field_get(object, "members");
	const struct device *device;

	json_schema_read(&array_schema, array, object);
	md_array_set_layout(array, array->layout);
	device = node_find(node, array->diskseq);
	if (device && !field_has(object, "level"))
		text_copy(array->level, sizeof(array->level), device->disk->state.level);
	for (size_t i = 0; i < field_length(&members); i++) {
		const struct field member = field_at(&members, i);

		if (!field_has(&member, "drives"))
			find_drive(node, &array->health.members[i]);
	}
}

static void read_arrays(struct field list, const struct node *node, bool are_left_out,
			struct md_arrays *arrays)
{
	if (field_length(&list) > MAX_ARRAYS)
		field_fail(&list, "is over the limit of %d", MAX_ARRAYS);
	for (size_t i = 0; i < field_length(&list); i++) {
		struct field object = field_at(&list, i);
		struct md_array *array = md_arrays_add(arrays, "");

		array->is_left_out = are_left_out;
		read_array(&object, node, array);
	}
}

static void read_drives(struct field list, struct node *node)
{
	for (size_t i = 0; i < field_length(&list); i++) {
		const struct field object = field_at(&list, i);
		struct device *device =
			node_find(node, field_number(field_need(&object, "diskseq"), UINT64_MAX));
		struct controller_health controller = { 0 };

		device_fields_json_read(&object, PART_CONTROLLER, &controller);
		smart_json_read(&object, &controller.smart);
		if (device)
			device->controller = controller;
	}
}

void health_json_read(const struct field *object, struct node *node)
{
	md_arrays_free(&node->arrays);
	FOR_EACH_DEVICE(device, node)
		device->controller = (struct controller_health){ .numa_node = NO_NUMA_NODE };
	node->knows_health = object->node;
	read_drives(field_get(object, "drives"), node);
	read_arrays(field_get(object, "arrays"), node, false, &node->arrays);
	read_arrays(field_get(object, "other_arrays"), node, true, &node->arrays);
	redundancy_assess(&node->arrays);
}
