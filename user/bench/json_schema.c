// SPDX-License-Identifier: MIT
// NOLINTBEGIN(misc-no-recursion): the tables of schema.c have no cycle
#include <math.h>
#include <string.h>

#include "bench/checks.h"
#include "bench/schema.h"
#include "util/vector.h"

#define MAX_NOTE_SIZE 1024

/* Any LIST_OF(), which is copied to and from this so that no pointer is read as another type. */
struct list {
	char *items;
	size_t count;
};

static struct list list_at(const void *place)
{
	struct list list;

	memcpy(&list, place, sizeof(list));
	return list;
}

void json_schema_clear(const struct json_schema *schema, void *value)
{
	memset(value, 0, schema->size);
	for (const struct slot *slot = schema->slots; slot->key; slot++) {
		void *place = (char *)value + slot->offset;

		if (slot->kind == SLOT_REAL)
			*(double *)place = NAN;
		if (slot->kind == SLOT_OBJECT || slot->kind == SLOT_OPTIONAL)
			json_schema_clear(slot->schema, place);
	}
}

void json_schema_free(const struct json_schema *schema, void *value)
{
	for (const struct slot *slot = schema->slots; slot->key; slot++) {
		void *place = (char *)value + slot->offset;

		if (slot->kind == SLOT_TEXTS) {
			strings_free(place);
		} else if (slot->kind == SLOT_FINDINGS) {
			findings_free(place);
		} else if (slot->kind == SLOT_LIST) {
			struct list list = list_at(place);

			for (size_t i = 0; i < list.count; i++)
				json_schema_free(slot->schema, list.items + i * slot->schema->size);
			free(list.items);
		} else if (slot->kind == SLOT_OBJECT || slot->kind == SLOT_OPTIONAL) {
			json_schema_free(slot->schema, place);
		}
	}
	json_schema_clear(schema, value);
}

void *json_schema_append(const struct json_schema *schema, void *place)
{
	struct list list = list_at(place);
	char *item;

	list.items = vector_grow(list.items, list.count, schema->size);
	if (!list.items)
		return NULL;
	item = list.items + list.count++ * schema->size;
	memcpy(place, &list, sizeof(list));
	json_schema_clear(schema, item);
	return item;
}

static bool is_blank(const struct json_schema *schema, const void *value)
{
	const void *first = (const char *)value + schema->slots->offset;

	return schema->slots->kind == SLOT_TEXT ? !*(const char *)first : !*(const uint64_t *)first;
}

static void write_list(const struct json_schema *schema, struct list list, struct json array)
{
	for (size_t i = 0; i < list.count; i++)
		json_schema_write(schema, list.items + i * schema->size,
				  schema->is_tuple ? json_add_array(array, NULL)
						   : json_add_object(array, NULL));
}

void json_schema_write(const struct json_schema *schema, const void *value, struct json object)
{
	for (const struct slot *slot = schema->slots; slot->key; slot++) {
		const void *place = (const char *)value + slot->offset;

		switch (slot->kind) {
		case SLOT_TEXT:
			json_add_unless_empty(object, slot->key, place);
			break;
		case SLOT_COUNT:
			json_add_u64(object, schema->is_tuple ? NULL : slot->key,
				     *(const uint64_t *)place);
			break;
		case SLOT_REAL:
			json_add_decimal(object, slot->key, *(const double *)place);
			break;
		case SLOT_BOOL:
			json_add_bool(object, slot->key, *(const bool *)place);
			break;
		case SLOT_TEXTS:
			json_add_strings(object, slot->key, place);
			break;
		case SLOT_FINDINGS:
			findings_add_json(object, place);
			break;
		case SLOT_LIST:
			write_list(slot->schema, list_at(place), json_add_array(object, slot->key));
			break;
		default:
			if (slot->kind == SLOT_OBJECT || !is_blank(slot->schema, place))
				json_schema_write(slot->schema, place,
						  json_add_object(object, slot->key));
		}
	}
}

static void read_finding(const struct field *object, struct findings *findings)
{
	const char *severity = field_word(field_need(object, "severity"));
	struct finding finding = { .id = finding_id(field_word(field_need(object, "id"))),
				   .severity = SEVERITY_WARNING };

	for (enum severity level = SEVERITY_INFO; level <= SEVERITY_CRITICAL; level++)
		if (!strcmp(severity, severity_name(level)))
			finding.severity = level;
	RESULT_TEXT(finding.subject, field_word(field_get(object, "subject")));
	RESULT_TEXT(finding.evidence, field_word(field_get(object, "evidence")));
	RESULT_TEXT(finding.remedy, field_word(field_get(object, "remedy")));
	RESULT_TEXT(finding.command, field_word(field_get(object, "command")));
	field_check_memory(object, findings_add(findings, &finding));
}

static void read_item(const struct slot *slot, void *place, const struct field *item)
{
	char note[MAX_NOTE_SIZE];
	void *added;

	if (slot->kind == SLOT_TEXTS) {
		RESULT_TEXT(note, field_word(*item));
		field_check_memory(item, strings_add(place, note));
	} else if (slot->kind == SLOT_FINDINGS) {
		read_finding(item, place);
	} else {
		added = json_schema_append(slot->schema, place);
		field_check_memory(item, !added);
		if (added)
			json_schema_read(slot->schema, added, item);
	}
}

static void read_slot(const struct slot *slot, void *place, const struct field *field)
{
	switch (slot->kind) {
	case SLOT_TEXT:
		result_text(place, slot->size, field_word(*field));
		break;
	case SLOT_COUNT:
		*(uint64_t *)place = field_number(*field, UINT64_MAX);
		break;
	case SLOT_REAL:
		*(double *)place = field->node ? field_real(*field) : NAN;
		break;
	case SLOT_BOOL:
		*(bool *)place = field_bool(*field);
		break;
	case SLOT_OBJECT:
	case SLOT_OPTIONAL:
		json_schema_read(slot->schema, place, field);
		break;
	default:
		for (size_t i = 0; i < field_length(field); i++) {
			struct field item = field_at(field, i);

			read_item(slot, place, &item);
		}
	}
}

void json_schema_read(const struct json_schema *schema, void *value, const struct field *object)
{
	for (const struct slot *slot = schema->slots; slot->key; slot++) {
		struct field field = schema->is_tuple
					     ? field_at(object, (size_t)(slot - schema->slots))
					     : field_get(object, slot->key);

		read_slot(slot, (char *)value + slot->offset, &field);
	}
}

void result_text(char *to, size_t size, const char *from)
{
	text_copy(to, size, from);
	if (!text_is_printable(to))
		text_escape(to, size, from, ESCAPE_NON_ASCII);
}
// NOLINTEND(misc-no-recursion)
