// SPDX-License-Identifier: MIT
#include "model/device_fields.h"

#include <string.h>

#include "util/array_size.h"

static uint64_t stuck_ns(const void *inflight)
{
	return inflight_stuck_ns(inflight);
}

static uint64_t is_live(const void *controller)
{
	return !strcmp(((const struct controller_health *)controller)->state, "live");
}

/* clang-format off */
/* The member's C type gives the value's type. Any other C type does not compile. */
#define MEMBER(part_, owner, member) \
	.part = (part_), .offset = offsetof(owner, member), .size = sizeof(((owner *)0)->member), \
	.type = _Generic(((owner *)0)->member, struct gauge_value: VALUE_GAUGE, uint32_t: VALUE_U32, \
			 uint64_t: VALUE_U64, int: VALUE_INDEX, char *: VALUE_TEXT)
#define IN_FLIGHT(member) MEMBER(PART_INFLIGHT, struct inflight, member)
#define CONTROLLER(member) MEMBER(PART_CONTROLLER, struct controller_health, member)
#define ARRAY(member) MEMBER(PART_ARRAY, struct md_array, member)
#define DERIVED(part_, function) .part = (part_), .type = VALUE_DERIVED, .derive = (function)

/* A new row must not be JSON_REQUIRED, because older recordings lack it. */
const struct device_field device_fields[] = {
	{ "count", IN_FLIGHT(count), .presence = JSON_REQUIRED,
		.metric = { "nvmescope_in_flight_requests", TYPE_GAUGE,
			"Requests issued to the driver and not yet complete." },
		.column = "NOW", .views = VIEW_TOP_QUEUES },
	{ "oldest_ns", IN_FLIGHT(oldest_ns), .unit = UNIT_NS, .presence = JSON_REQUIRED,
		.metric = { "nvmescope_oldest_request_age_seconds", TYPE_GAUGE,
			"Age of the oldest request in flight, or 0." },
		.column = "OLDEST", .views = VIEW_TOP | VIEW_TOP_QUEUES, .needs_requests = true },
	{ DERIVED(PART_INFLIGHT, stuck_ns), .unit = UNIT_NS,
		.metric = { "nvmescope_stuck_request_age_seconds", TYPE_GAUGE,
			"Age of the oldest request if it is stuck, or else 0. A request in a queue that is making progress is not stuck." } },

	{ "controller_state", CONTROLLER(state), .presence = JSON_REQUIRED,
		.label = "state", .label_of = "nvmescope_controller_live" },
	{ "ana_state", CONTROLLER(ana_state), .presence = JSON_IF_SET,
		.label = "ana_state", .label_of = "nvmescope_controller_live" },
	{ "numa_node", CONTROLLER(numa_node),
		.label = "numa_node", .label_of = "nvmescope_device_info" },
	{ DERIVED(PART_CONTROLLER, is_live),
		.metric = { "nvmescope_controller_live", TYPE_GAUGE,
			"1 if the NVMe controller of a drive or path is live." } },

	{ "slots", ARRAY(health.slots), .presence = JSON_REQUIRED,
		.metric = { "nvmescope_array_slots", TYPE_GAUGE,
			"Members that the array has when it is whole." } },
	{ "missing", ARRAY(health.missing), .presence = JSON_REQUIRED,
		.metric = { "nvmescope_array_missing_slots", TYPE_GAUGE,
			"Slots without a member that is in sync and can be reached." } },
};
/* clang-format on */

const size_t device_field_count = ARRAY_SIZE(device_fields);
_Static_assert(ARRAY_SIZE(device_fields) <= MAX_DEVICE_FIELDS, "raise MAX_DEVICE_FIELDS");

const void *device_parts_get(const struct device_parts *parts, enum device_part part)
{
	const void *const all[PART_COUNT] = { [PART_INFLIGHT] = parts->inflight,
					      [PART_CONTROLLER] = parts->controller,
					      [PART_ARRAY] = parts->array };

	return all[part];
}

struct device_parts device_parts_find(const struct node *node, uint64_t diskseq,
				      const struct inflight *inflight)
{
	const struct device *device = node_find(node, diskseq);

	return (struct device_parts){ inflight, device ? device_controller(device) : NULL,
				      md_arrays_find_diskseq(&node->arrays, diskseq) };
}

struct inflight device_inflight(const struct snapshot *snapshot, uint64_t diskseq)
{
	for (size_t i = 0; i < snapshot->inflight_count; i++)
		if (snapshot->inflight[i].diskseq == diskseq)
			return snapshot_disk_inflight(snapshot, &i);
	return (struct inflight){ .diskseq = diskseq };
}

/* Returns NULL if the device lacks the field's part. A derived field's place is the whole part. */
static const void *place_of(const struct device_field *field, const struct device_parts *parts)
{
	const char *part = device_parts_get(parts, field->part);

	return part ? part + field->offset : NULL;
}

bool device_field_number(const struct device_field *field, const struct device_parts *parts,
			 uint64_t *number)
{
	const void *place = place_of(field, parts);

	if (!place)
		return false;
	switch (field->type) {
	case VALUE_GAUGE:
		*number = ((const struct gauge_value *)place)->value;
		return ((const struct gauge_value *)place)->is_known;
	case VALUE_U32:
		*number = *(const uint32_t *)place;
		return true;
	case VALUE_U64:
		*number = *(const uint64_t *)place;
		return true;
	case VALUE_INDEX:
		*number = (uint64_t)(*(const int *)place);
		return *(const int *)place >= 0;
	case VALUE_DERIVED:
		*number = field->derive(place);
		return true;
	case VALUE_TEXT:
		break;
	}
	return false;
}

const char *device_field_text(const struct device_field *field, const struct device_parts *parts)
{
	const char *text = field->type == VALUE_TEXT ? place_of(field, parts) : NULL;

	return text ? text : "";
}

const struct device_field *device_field_at(enum field_view view, size_t index)
{
	FOR_EACH_DEVICE_FIELD(field)
		if ((field->views & view) && !index--)
			return field;
	return NULL;
}

double device_field_shown(const struct device_field *field, const struct device_parts *parts)
{
	uint64_t number;

	if (field->needs_requests && !(parts->inflight && parts->inflight->count))
		return -1;
	return device_field_number(field, parts, &number) ? (double)number : -1;
}

struct figure device_field_format(const struct device_field *field, double shown)
{
	if (shown < 0)
		return (struct figure){ "-" };
	if (field->unit == UNIT_NS)
		return format_ns(shown);
	if (field->unit == UNIT_BYTES)
		return format_bytes(shown);
	return format_count(shown < 0x1p64 ? (uint64_t)shown : UINT64_MAX);
}

void columns_of_device_fields(struct table *table, enum field_view view)
{
	FOR_EACH_DEVICE_FIELD(field)
		if (field->views & view)
			table_right_column(table, field->column);
}

void cells_of_device_fields(struct table *table, enum field_view view,
			    const struct device_parts *parts)
{
	FOR_EACH_DEVICE_FIELD(field)
		if (field->views & view)
			table_cell(
				table,
				device_field_format(field, device_field_shown(field, parts)).text);
}

void cells_of_disk_fields(struct table *table, enum field_view view, const struct node *node,
			  const struct snapshot *snapshot, const struct disk *disk)
{
	const struct inflight inflight = device_inflight(snapshot, disk->state.diskseq);
	const bool knows_inflight = snapshot->knows_inflight && disk->kind != DISK_MD;
	const struct device_parts parts =
		device_parts_find(node, disk->state.diskseq, knows_inflight ? &inflight : NULL);

	cells_of_device_fields(table, view, &parts);
}
