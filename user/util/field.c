// SPDX-License-Identifier: MIT
#include "util/field.h"

#include <errno.h>
#include <inttypes.h>
#include <json-c/json.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MAX_DEPTH 8
#define MAX_TEXT_SIZE 1024
#define SHORTEST_KEY 32

static void describe_place(const struct field *field, char *place, size_t size)
{
	const struct field *chain[MAX_DEPTH];
	size_t depth = 0;

	for (; field->parent && depth < MAX_DEPTH; field = field->parent)
		chain[depth++] = field;
	while (depth--) {
		if (chain[depth]->key)
			text_append(place, size, "%s%s", place[0] ? "." : "", chain[depth]->key);
		else
			text_append(place, size, "[%zu]", chain[depth]->index);
	}
}

void field_fail_as(const struct field *field, const char *id, const char *format, ...)
{
	char raw[sizeof(struct error)] = "", complaint[sizeof(raw)];
	struct field_status *status = field->status;
	va_list arguments;

	if (status->result)
		return;
	va_start(arguments, format);
	vsnprintf(complaint, sizeof(complaint), format, arguments);
	va_end(arguments);
	describe_place(field, raw, sizeof(raw));
	text_append(raw, sizeof(raw), "%s%s", raw[0] ? " " : "", complaint);
	text_escape(status->error.text, sizeof(status->error.text), raw, ESCAPE_NON_ASCII);
	text_copy(status->error.id, sizeof(status->error.id), id);
	status->result = -EINVAL;
}

static void refuse(const struct field *field, const char *expected)
{
	const char *text;

	if (field->status->result)
		return;
	text = json_object_to_json_string_ext(field->node, JSON_C_TO_STRING_PLAIN);
	if (field->status->has_secrets && strlen(text) >= SHORTEST_KEY)
		field_fail(field, "is a JSON %s, and not %s",
			   json_type_to_name(json_object_get_type(field->node)), expected);
	else
		field_fail(field, "is %.48s, and not %s", text, expected);
}

static bool is_set_as(const struct field *field, enum json_type type, const char *expected)
{
	if (field->node && !json_object_is_type(field->node, type))
		refuse(field, expected);
	return field->node && !field->status->result;
}

struct field field_get(const struct field *object, const char *key)
{
	struct field field = { .status = object->status, .parent = object, .key = key };

	if (is_set_as(object, json_type_object, "an object"))
		json_object_object_get_ex(object->node, key, &field.node);
	return field;
}

struct field field_need(const struct field *object, const char *key)
{
	struct field field = field_get(object, key);

	if (!field.node)
		field_fail(&field, "is missing");
	return field;
}

bool field_has(const struct field *object, const char *key)
{
	return json_object_object_get_ex(object->node, key, NULL);
}

size_t field_length(const struct field *list)
{
	return is_set_as(list, json_type_array, "a list") ? json_object_array_length(list->node)
							  : 0;
}

struct field field_at(const struct field *list, size_t index)
{
	struct field field = { .status = list->status, .parent = list, .index = index };

	if (index < field_length(list))
		field.node = json_object_array_get_idx(list->node, index);
	if (!field.node)
		field_fail(&field, "is missing");
	return field;
}

double field_real(struct field field)
{
	if (json_object_is_type(field.node, json_type_int) ||
	    is_set_as(&field, json_type_double, "a number"))
		return json_object_get_double(field.node);
	return 0;
}

/* jq writes large integers as 1e+17. json-c clamps integers beyond 64 bits to the maximum. */
uint64_t field_number(struct field field, uint64_t most)
{
	double real = field_real(field);
	char expected[64];

	if (real >= 0 && real < 0x1p64 && real == floor(real)) {
		uint64_t number = json_object_is_type(field.node, json_type_int)
					  ? json_object_get_uint64(field.node)
					  : (uint64_t)real;

		if (number <= most)
			return number;
	}
	snprintf(expected, sizeof(expected), "a whole number from 0 to %" PRIu64, most);
	refuse(&field, expected);
	return 0;
}

bool field_bool(struct field field)
{
	return is_set_as(&field, json_type_boolean, "true or false") &&
	       json_object_get_boolean(field.node);
}

const char *field_word(struct field field)
{
	const char *word;

	if (!is_set_as(&field, json_type_string, "text"))
		return "";
	word = json_object_get_string(field.node);
	if (strlen(word) != (size_t)json_object_get_string_len(field.node))
		field_fail(&field, "holds a NUL character");
	return word;
}

void field_text(struct field field, char *text, size_t size)
{
	/* Escaping drops at most one escape at the end, so overlong text is still detected. */
	char escaped[MAX_TEXT_SIZE + sizeof("\\xff")];

	text_escape(escaped, sizeof(escaped), field_word(field), ESCAPE_NON_ASCII);
	if (strlen(escaped) >= size)
		field_fail(&field, "is longer than %zu bytes", size - 1);
	text_copy(text, size, escaped);
}

void field_texts(struct field list, struct strings *texts)
{
	char text[MAX_TEXT_SIZE];

	for (size_t i = 0; i < field_length(&list); i++) {
		field_text(field_at(&list, i), text, sizeof(text));
		strings_add_unique(texts, text);
	}
}
