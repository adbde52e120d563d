/* SPDX-License-Identifier: MIT */
/* Builds one JSON document with json-c. As with GLib, a lack of memory ends the process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "util/text.h"

struct json_object;

/* An object or array of a document. Children of an array have the key NULL. */
struct json {
	struct json_object *node;
};

struct json json_new_object(void);
struct json json_new_array(void);
/* The document as a file's text, indented. It frees the document. */
char *json_finish_as_text(struct json document);
/* Prints the document as one line, and frees it. */
void json_finish(struct json document, FILE *stream);

struct json json_add_object(struct json parent, const char *key);
struct json json_add_array(struct json parent, const char *key);
/* Shares a part of another document. */
void json_add_node(struct json parent, const char *key, struct json_object *node);
void json_add_null(struct json parent, const char *key);
void json_add_bool(struct json parent, const char *key, bool value);
void json_add_u64(struct json parent, const char *key, uint64_t value);
/* Null if it is negative. */
void json_add_index(struct json parent, const char *key, int value);
/* To six significant digits. */
void json_add_real(struct json parent, const char *key, double value);
/* To six decimal places, and null if it is not finite. */
void json_add_decimal(struct json parent, const char *key, double value);
void json_add_seconds(struct json parent, const char *key, uint64_t ns);
void json_add_string(struct json parent, const char *key, const char *value);
void json_add_unless_empty(struct json parent, const char *key, const char *value);
void json_add_strings(struct json parent, const char *key, const struct strings *values);
