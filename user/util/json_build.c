// SPDX-License-Identifier: MIT
#include "util/json_build.h"

#include <glib.h>
#include <inttypes.h>
#include <json-c/json.h>
#include <math.h>

#include "util/clock.h"
#include "util/memory.h"

/* Takes ownership of `value`. To json-c, NULL is JSON's null. */
static void attach(struct json parent, const char *key, struct json_object *value)
{
	memory_require((key ? json_object_object_add(parent.node, key, value)
			    : json_object_array_add(parent.node, value)) == 0);
}

static struct json wrap(struct json_object *node)
{
	memory_require(node);
	return (struct json){ node };
}

static struct json add(struct json parent, const char *key, struct json_object *value)
{
	const struct json child = wrap(value);

	attach(parent, key, value);
	return child;
}

struct json json_new_object(void)
{
	return wrap(json_object_new_object());
}

struct json json_new_array(void)
{
	return wrap(json_object_new_array());
}

/* The text belongs to the document. */
static const char *format(struct json document, int flags)
{
	const char *text = json_object_to_json_string_ext(document.node,
							  flags | JSON_C_TO_STRING_NOSLASHESCAPE);

	memory_require(text);
	return text;
}

char *json_finish_as_text(struct json document)
{
	char *text = g_strconcat(
		format(document, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED), "\n", NULL);

	json_object_put(document.node);
	return text;
}

void json_finish(struct json document, FILE *stream)
{
	fprintf(stream, "%s\n", format(document, JSON_C_TO_STRING_PLAIN));
	json_object_put(document.node);
}

struct json json_add_object(struct json parent, const char *key)
{
	return add(parent, key, json_object_new_object());
}

/* Most arrays are a bucket's two numbers; json-c's default reserves room for 32. */
struct json json_add_array(struct json parent, const char *key)
{
#if JSON_C_VERSION_NUM >= (15 << 8)
	return add(parent, key, json_object_new_array_ext(2));
#else /* RHEL 9 has 0.14. */
	return add(parent, key, json_object_new_array());
#endif
}

void json_add_node(struct json parent, const char *key, struct json_object *node)
{
	attach(parent, key, json_object_get(node));
}

void json_add_null(struct json parent, const char *key)
{
	attach(parent, key, NULL);
}

void json_add_bool(struct json parent, const char *key, bool value)
{
	add(parent, key, json_object_new_boolean(value));
}

void json_add_u64(struct json parent, const char *key, uint64_t value)
{
	add(parent, key, json_object_new_uint64(value));
}

void json_add_real(struct json parent, const char *key, double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.6g", value);
	add(parent, key, json_object_new_double_s(value, text));
}

void json_add_decimal(struct json parent, const char *key, double value)
{
	char text[32];

	value = round(value * 1e6) / 1e6;
	snprintf(text, sizeof(text), "%.15g", value);
	if (isfinite(value))
		add(parent, key, json_object_new_double_s(value, text));
	else
		json_add_null(parent, key);
}

void json_add_seconds(struct json parent, const char *key, uint64_t ns)
{
	char text[32];

	snprintf(text, sizeof(text), "%" PRIu64 ".%09" PRIu64, (uint64_t)(ns / NS_PER_S),
		 (uint64_t)(ns % NS_PER_S));
	add(parent, key, json_object_new_double_s((double)ns / NS_PER_S, text));
}

void json_add_string(struct json parent, const char *key, const char *value)
{
	add(parent, key, json_object_new_string(value));
}

void json_add_unless_empty(struct json parent, const char *key, const char *value)
{
	if (value[0])
		json_add_string(parent, key, value);
}

void json_add_strings(struct json parent, const char *key, const struct strings *values)
{
	struct json array = json_add_array(parent, key);

	for (size_t i = 0; i < values->count; i++)
		json_add_string(array, NULL, values->items[i]);
}

void json_add_index(struct json parent, const char *key, int value)
{
	if (value < 0)
		json_add_null(parent, key);
	else
		json_add_u64(parent, key, (uint64_t)value);
}
