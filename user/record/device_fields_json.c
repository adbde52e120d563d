// SPDX-License-Identifier: MIT
#include "record/device_fields_json.h"

#include <limits.h>

static void add_field(struct json object, const struct device_field *row,
		      const struct device_parts *parts)
{
	const bool keeps_empty = row->presence != JSON_IF_SET;
	const char *text = device_field_text(row, parts);
	uint64_t number;

	if (device_field_number(row, parts, &number)) {
		if (number || keeps_empty)
			json_add_u64(object, row->key, number);
	} else if (row->type == VALUE_TEXT && (text[0] || keeps_empty)) {
		json_add_string(object, row->key, text);
	} else if (row->type == VALUE_INDEX && keeps_empty) {
		json_add_null(object, row->key);
	}
}

void device_fields_json_add(struct json object, const struct device_parts *parts)
{
	FOR_EACH_DEVICE_FIELD(row)
		if (row->key && device_parts_get(parts, row->part))
			add_field(object, row, parts);
}

static void read_field(const struct field *object, const struct device_field *row, void *place)
{
	const struct field field = row->presence == JSON_REQUIRED ? field_need(object, row->key)
								  : field_get(object, row->key);

	switch (row->type) {
	case VALUE_GAUGE:
		*(struct gauge_value *)place =
			(struct gauge_value){ field_number(field, UINT64_MAX), field.node != NULL };
		break;
	case VALUE_U32:
		*(uint32_t *)place = (uint32_t)field_number(field, UINT32_MAX);
		break;
	case VALUE_U64:
		*(uint64_t *)place = field_number(field, UINT64_MAX);
		break;
	case VALUE_INDEX:
		*(int *)place = field.node ? (int)field_number(field, INT_MAX) : -1;
		break;
	case VALUE_TEXT:
		field_text(field, place, row->size);
		break;
	case VALUE_DERIVED:
		break;
	}
}

void device_fields_json_read(const struct field *object, enum device_part part, void *values)
{
	FOR_EACH_DEVICE_FIELD(row)
		if (row->key && row->part == part)
			read_field(object, row, (char *)values + row->offset);
}
