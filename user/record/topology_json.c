// SPDX-License-Identifier: MIT
#include "record/topology_json.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "model/names.h"
#include "util/json_schema.h"

static void write_queue_type(struct json object, const char *key, const void *type)
{
	json_add_string(object, key, queue_type_name(*(const enum queue_type *)type));
}

static void read_queue_type(const struct field *field, void *place)
{
	enum queue_type *type = place;

	while (*type < QUEUE_UNKNOWN && strcmp(field_word(*field), queue_type_name(*type)) != 0)
		(*type)++;
}

static void write_cpus(struct json object, const char *key, const void *cpus)
{
	json_add_string(object, key, *(char *const *)cpus);
}

static void read_cpus(const struct field *field, void *place)
{
	const char *list = field_word(*field);
	char **cpus = place;

	if (list[strspn(list, "0123456789,-")])
		field_fail(field, "is not a list such as \"0-3,8\"");
	*cpus = g_strdup(list);
}

#define JSON_OWNER struct hw_queue
/* clang-format off */
static const struct json_schema queue_schema = JSON_SCHEMA_OF(
	JSON_CUSTOM("type", type, write_queue_type, read_queue_type),
	JSON_CUSTOM("cpus", cpus, write_cpus, read_cpus),
	JSON_INDEX("irq", irq, JSON_ALWAYS),
	JSON_U32("tags", tags, JSON_IF_SET));
/* clang-format on */
#undef JSON_OWNER

static void write_queues(struct json object, const char *key, const void *place)
{
	const struct json list = json_add_array(object, key);
	const struct hw_queues *queues = place;

	for (uint32_t i = 0; i < queues->count; i++) {
		const struct json queue = json_add_object(list, NULL);

		json_add_u64(queue, "queue", i);
		json_schema_write(&queue_schema, &queues->items[i], queue);
	}
}

static void read_queues(const struct field *list, void *place)
{
	struct hw_queues *queues = place;

	queues->items = g_new0(struct hw_queue, field_length(list));
	for (uint32_t i = 0; i < field_length(list); i++) {
		struct field object = field_at(list, i);

		if (field_number(field_need(&object, "queue"), UINT32_MAX) != i)
			field_fail(&object, "is not queue %u", i);
		json_schema_read(&queue_schema, &queues->items[queues->count++], &object);
	}
}

static void write_path(struct json object, const char *key, const void *place)
{
	const struct disk *disk = place;

	json_add_unless_empty(object, key, disk->is_path ? disk->name : "");
}

static void read_path(const struct field *field, void *place)
{
	struct disk *disk = place;

	disk->is_path = field->node;
	if (disk->is_path)
		FIELD_TEXT(*field, disk->name);
	else
		text_copy(disk->name, sizeof(disk->name), disk->device);
}

/* The key is left out for a disk whose settings were locked and could not be read. */
static void write_rotational(struct json object, const char *key, const void *place)
{
	const struct disk *disk = place;

	if (!disk->is_partial)
		json_add_bool(object, key, disk->rotational);
}

static void read_rotational(const struct field *field, void *place)
{
	struct disk *disk = place;

	disk->is_partial = !field->node;
	disk->rotational = field_bool(*field);
}

#define JSON_OWNER struct disk
/* clang-format off */
static const struct json_schema identity_schema = JSON_SCHEMA_OF(
	JSON_TEXT("device", device, JSON_REQUIRED),
	JSON_WHOLE("path", write_path, read_path),
	JSON_U64("diskseq", state.diskseq, JSON_REQUIRED));

static const struct json_schema drive_schema = JSON_SCHEMA_OF(
	JSON_U64("size_bytes", state.size_bytes, JSON_ALWAYS),
	JSON_TEXT("controller", controller, JSON_IF_SET),
	JSON_TEXT("transport", transport, JSON_IF_SET),
	JSON_TEXT("address", address, JSON_IF_SET),
	JSON_TEXT("model", model, JSON_IF_SET),
	JSON_TEXT("serial", serial, JSON_IF_SET),
	JSON_TEXT("firmware", firmware, JSON_IF_SET),
	JSON_TEXT("wwid", wwid, JSON_IF_SET),
	JSON_WHOLE("rotational", write_rotational, read_rotational),
	JSON_TEXT("scheduler", state.scheduler, JSON_IF_SET),
	JSON_CUSTOM("queues", queues, write_queues, read_queues));

static const struct json_schema array_schema = JSON_SCHEMA_OF(
	JSON_U64("size_bytes", state.size_bytes, JSON_ALWAYS),
	JSON_TEXT("level", state.level, JSON_IF_SET),
	JSON_TEXT("sync_action", state.sync_action, JSON_IF_SET),
	JSON_U64("chunk_bytes", state.chunk_bytes, JSON_ALWAYS),
	JSON_TEXTS("members", members, JSON_ALWAYS));
/* clang-format on */
#undef JSON_OWNER

static void add_disks(struct json drives, struct json arrays, const struct node *node)
{
	static const char *const states[] = {
		[TRACE_STATE_TRACED] = "traced",
		[TRACE_STATE_REFUSED] = "refused",
		[TRACE_STATE_GONE] = "gone",
	};

	FOR_EACH_DEVICE(device, node) {
		const struct disk *disk = device->disk;
		struct json object;

		if (!states[device->trace_state])
			continue;
		object = json_add_object(disk->kind == DISK_MD ? arrays : drives, NULL);
		json_schema_write(&identity_schema, disk, object);
		json_add_string(object, "state", states[device->trace_state]);
		json_schema_write(disk->kind == DISK_MD ? &array_schema : &drive_schema, disk,
				  object);
	}
}

static void add_features(struct json list, uint32_t features, uint32_t first, uint32_t count)
{
	for (uint32_t feature = first; feature < first + count; feature++)
		if (features & BIT(feature))
			json_add_string(list, NULL, feature_word(feature));
}

void topology_json_add(struct json object, const struct window *window)
{
	uint32_t features = window->features;
	struct json drives;

	json_add_string(object, "hostname", window->node.hostname);
	json_add_string(object, "kernel", window->node.kernel);
	add_features(json_add_array(object, "stages"), features, 0, STAGE_COUNT);
	add_features(json_add_array(object, "collectors"), features, FIRST_COLLECTOR,
		     COLLECTOR_COUNT);
	json_add_bool(object, "lean", features & BIT(FEATURE_LEAN));
	json_add_strings(object, "gaps", &window->coverage_warnings);
	drives = json_add_array(object, "drives");
	add_disks(drives, json_add_array(object, "arrays"), &window->node);
}

static enum trace_state read_trace_state(const struct field *object)
{
	const char *state = field_word(field_need(object, "state"));

	if (strcmp(state, "traced") == 0)
		return TRACE_STATE_TRACED;
	return strcmp(state, "gone") == 0 ? TRACE_STATE_GONE : TRACE_STATE_REFUSED;
}

static void put_disk(const struct field *object, struct disk *disk, struct node *node)
{
	struct device *device = node_find(node, disk->state.diskseq);

	if (device && strcmp(device->disk->name, disk->name) != 0)
		field_fail(object, "has diskseq %" PRIu64 ", which belonged to %s: %s",
			   disk->state.diskseq, device->disk->name, TWO_RECORDINGS);
	if (!device && node->device_count == RECORDING_MAX_DISKS)
		field_fail(object, "is over the limit of %d disks", RECORDING_MAX_DISKS);
	if (object->status->result)
		return;
	node_put(node, disk)->trace_state = read_trace_state(object);
}

static void read_disks(struct field list, enum disk_kind kind, struct node *node)
{
	for (size_t i = 0; i < field_length(&list); i++) {
		struct field object = field_at(&list, i);
		struct disk *disk = g_new(struct disk, 1);

		*disk = (struct disk){ .references = 1, .kind = kind };
		json_schema_read(&identity_schema, disk, &object);
		json_schema_read(kind == DISK_MD ? &array_schema : &drive_schema, disk, &object);
		put_disk(&object, disk, node);
		disk_unref(disk);
	}
}

/* Skips names from a later release. read_row() counts their rows as unknown. */
static uint32_t read_features(struct field list)
{
	uint32_t features = 0;

	for (size_t i = 0; i < field_length(&list); i++)
		for (uint32_t feature = 0; feature < FIRST_COLLECTOR + COLLECTOR_COUNT; feature++)
			if (strcmp(field_word(field_at(&list, i)), feature_word(feature)) == 0)
				features |= BIT(feature);
	return features;
}

static void read_identity(const struct field *object, bool is_first, struct window *window)
{
	const uint32_t asked_for = BIT(FEATURE_LEAN + 1) - 1;
	uint32_t lean = field_bool(field_get(object, "lean")) ? BIT(FEATURE_LEAN) : 0;
	uint32_t features = read_features(field_need(object, "stages")) |
			    read_features(field_get(object, "collectors")) | lean;
	struct node *node = &window->node, before = *node;

	FIELD_TEXT(field_need(object, "hostname"), node->hostname);
	FIELD_TEXT(field_need(object, "kernel"), node->kernel);
	if (!is_first && (strcmp(node->hostname, before.hostname) != 0 ||
			  strcmp(node->kernel, before.kernel) != 0 ||
			  features != (window->features & asked_for)))
		field_fail(object, "has a different host, kernel or choice of stages: %s",
			   TWO_RECORDINGS);
	window->features |= features;
	if (features & REQUEST_STAGES)
		window->measured |= lean ? lean : BIT(STAGE_DEVICE);
}

void topology_json_read(const struct field *object, bool is_first, struct window *window)
{
	read_identity(object, is_first, window);
	field_texts(field_get(object, "gaps"), &window->coverage_warnings);
	FOR_EACH_DEVICE(device, &window->node)
		device->trace_state = TRACE_STATE_GONE;
	read_disks(field_need(object, "drives"), DISK_BLK_MQ, &window->node);
	read_disks(field_need(object, "arrays"), DISK_MD, &window->node);
}
