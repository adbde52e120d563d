// SPDX-License-Identifier: MIT
// NOLINTBEGIN(misc-no-recursion): no table refers to itself
#include "util/json_schema.h"

#include <glib.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

/* For a list whose row sets no limit of its own. */
#define MAX_LIST_BYTES (1U << 30)

/* A list of any type. It is copied in and out, so that no pointer is accessed as another type. */
struct list {
	char *items;
	size_t count;
};

static struct list list_at(const struct json_row *row, const void *value)
{
	struct list list;

	memcpy(&list.items, (const char *)value + row->offset, sizeof(list.items));
	memcpy(&list.count, (const char *)value + row->count_offset, sizeof(list.count));
	return list;
}

static void set_list(const struct json_row *row, void *value, struct list list)
{
	memcpy((char *)value + row->offset, &list.items, sizeof(list.items));
	memcpy((char *)value + row->count_offset, &list.count, sizeof(list.count));
}

void *json_schema_append(const struct json_schema *schema, void *list)
{
	struct list grown;
	char *item;

	memcpy(&grown, list, sizeof(grown));
	grown.items = g_realloc_n(grown.items, grown.count + 1, schema->size);
	item = grown.items + grown.count++ * schema->size;
	memcpy(list, &grown, sizeof(grown));
	json_schema_clear(schema, item);
	return item;
}

void json_schema_clear(const struct json_schema *schema, void *value)
{
	memset(value, 0, schema->size);
	for (const struct json_row *row = schema->rows; row->key; row++) {
		void *place = (char *)value + row->offset;

		if (row->kind == JSON_KIND_REAL)
			*(double *)place = NAN;
		if (row->kind == JSON_KIND_OBJECT)
			json_schema_clear(row->schema, place);
	}
}

void json_schema_free(const struct json_schema *schema, void *value)
{
	for (const struct json_row *row = schema->rows; row->key; row++) {
		void *place = (char *)value + row->offset;

		if (row->free) {
			row->free(place);
		} else if (row->kind == JSON_KIND_TEXTS) {
			strings_free(place);
		} else if (row->kind == JSON_KIND_LIST) {
			struct list list = list_at(row, value);

			for (size_t i = 0; i < list.count; i++)
				json_schema_free(row->schema, list.items + i * row->schema->size);
			g_free(list.items);
		} else if (row->kind == JSON_KIND_OBJECT) {
			json_schema_free(row->schema, place);
		}
	}
	json_schema_clear(schema, value);
}

static bool is_set(const struct json_row *row, const void *value)
{
	const void *place = (const char *)value + row->offset;

	switch (row->kind) {
	case JSON_KIND_TEXT:
	case JSON_KIND_LABEL:
		return *(const char *)place;
	case JSON_KIND_STRING:
		return *(const char *const *)place;
	case JSON_KIND_U32:
	case JSON_KIND_CHOICE:
		return *(const uint32_t *)place;
	case JSON_KIND_U64:
		return *(const uint64_t *)place;
	case JSON_KIND_BOOL:
		return *(const bool *)place;
	case JSON_KIND_TEXTS:
		return ((const struct strings *)place)->count;
	case JSON_KIND_OBJECT:
		return is_set(row->schema->rows, place);
	case JSON_KIND_LIST:
		return list_at(row, value).count;
	default:
		return true;
	}
}

static void write_list(const struct json_schema *schema, struct list list, struct json array)
{
	for (size_t i = 0; i < list.count; i++)
		json_schema_write(schema, list.items + i * schema->size,
				  schema->is_tuple ? json_add_array(array, NULL)
						   : json_add_object(array, NULL));
}

static void write_row(const struct json_row *row, const char *key, const void *value,
		      struct json object)
{
	const void *place = (const char *)value + row->offset;

	switch (row->kind) {
	case JSON_KIND_TEXT:
	case JSON_KIND_LABEL:
		json_add_string(object, key, place);
		break;
	case JSON_KIND_STRING:
		if (is_set(row, value))
			json_add_string(object, key, *(const char *const *)place);
		break;
	case JSON_KIND_U32:
		json_add_u64(object, key, *(const uint32_t *)place);
		break;
	case JSON_KIND_U64:
		json_add_u64(object, key, *(const uint64_t *)place);
		break;
	case JSON_KIND_INDEX:
		json_add_index(object, key, *(const int *)place);
		break;
	case JSON_KIND_REAL:
		json_add_decimal(object, key, *(const double *)place);
		break;
	case JSON_KIND_BOOL:
		json_add_bool(object, key, *(const bool *)place);
		break;
	case JSON_KIND_CHOICE:
		json_add_string(object, key, row->name(*(const unsigned int *)place));
		break;
	case JSON_KIND_TEXTS:
		json_add_strings(object, key, place);
		break;
	case JSON_KIND_OBJECT:
		json_schema_write(row->schema, place, json_add_object(object, key));
		break;
	case JSON_KIND_LIST:
		write_list(row->schema, list_at(row, value), json_add_array(object, key));
		break;
	case JSON_KIND_CUSTOM:
		row->write(object, key, place);
		break;
	}
}

void json_schema_write(const struct json_schema *schema, const void *value, struct json object)
{
	for (const struct json_row *row = schema->rows; row->key; row++)
		if (row->presence == JSON_IF_SET ? is_set(row, value) : row->presence != JSON_NEVER)
			write_row(row, schema->is_tuple ? NULL : row->key, value, object);
}

char *json_schema_to_text(const struct json_schema *schema, const void *value, uint64_t version)
{
	struct json document = json_new_object();

	json_add_u64(document, "version", version);
	json_schema_write(schema, value, document);
	return json_finish_as_text(document);
}

/* An unknown name, perhaps from a later release, is an error only if the value is required. */
static unsigned int read_choice(const struct json_row *row, const struct field *field)
{
	for (unsigned int value = 0; value < row->most; value++)
		if (!strcmp(field_word(*field), row->name(value)))
			return value;
	if (row->presence == JSON_REQUIRED)
		field_fail(field, "is '%.32s', which is unknown", field_word(*field));
	return 0;
}

static void read_list(const struct json_row *row, void *value, const struct field *list)
{
	const size_t item_size = row->schema->size;
	const uint64_t most = row->most ? row->most : MAX_LIST_BYTES / item_size;
	struct list read = list_at(row, value);
	GArray *items;

	if (field_length(list) > most)
		field_fail(list, "is over the limit of %" PRIu64, most);
	if (!field_length(list))
		return;
	items = g_array_new(false, false, (unsigned int)item_size);
	g_array_append_vals(items, read.items, (unsigned int)read.count);
	g_free(read.items);
	for (size_t i = 0; i < field_length(list); i++) {
		const struct field field = field_at(list, i);
		char *item;

		g_array_set_size(items, items->len + 1);
		item = items->data + (items->len - 1) * item_size;
		json_schema_clear(row->schema, item);
		json_schema_read(row->schema, item, &field);
	}
	read.count = items->len;
	read.items = g_array_free(items, false);
	set_list(row, value, read);
}

static void read_row(const struct json_row *row, void *value, const struct field *field)
{
	void *place = (char *)value + row->offset;

	switch (row->kind) {
	case JSON_KIND_TEXT:
		field_text(*field, place, row->size);
		break;
	case JSON_KIND_LABEL:
		text_copy_printable(place, row->size, field_word(*field));
		break;
	case JSON_KIND_STRING:
		*(const char **)place = field->node ? field_word(*field) : NULL;
		break;
	case JSON_KIND_U32:
		*(uint32_t *)place =
			(uint32_t)field_number(*field, row->most ? row->most : UINT32_MAX);
		break;
	case JSON_KIND_U64:
		*(uint64_t *)place = field_number(*field, row->most ? row->most : UINT64_MAX);
		break;
	case JSON_KIND_INDEX:
		*(int *)place = field->node ? (int)field_number(*field, INT_MAX) : -1;
		break;
	case JSON_KIND_REAL:
		*(double *)place = field->node ? field_real(*field) : NAN;
		break;
	case JSON_KIND_BOOL:
		*(bool *)place = field_bool(*field);
		break;
	case JSON_KIND_CHOICE:
		*(unsigned int *)place = read_choice(row, field);
		break;
	case JSON_KIND_TEXTS:
		field_texts(*field, place);
		break;
	case JSON_KIND_OBJECT:
		json_schema_read(row->schema, place, field);
		break;
	case JSON_KIND_LIST:
		read_list(row, value, field);
		break;
	case JSON_KIND_CUSTOM:
		if (row->read)
			row->read(field, place);
		break;
	}
}

void json_schema_read(const struct json_schema *schema, void *value, const struct field *object)
{
	for (const struct json_row *row = schema->rows; row->key; row++) {
		const struct field field =
			schema->is_tuple ? field_at(object, (size_t)(row - schema->rows))
			: row->presence == JSON_REQUIRED ? field_need(object, row->key)
							 : field_get(object, row->key);

		read_row(row, value, &field);
	}
}
// NOLINTEND(misc-no-recursion)

void json_write_words(struct json object, const char *key, const void *words)
{
	if (((const struct strings *)words)->count)
		json_add_strings(object, key, words);
}

void json_read_words(const struct field *list, void *words)
{
	for (size_t i = 0; i < field_length(list); i++)
		strings_add(words, field_word(field_at(list, i)));
}

void json_free_words(void *words)
{
	strings_free(words);
}
