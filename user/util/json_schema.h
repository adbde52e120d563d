/* SPDX-License-Identifier: MIT */
/*
 * A struct's JSON form as a table, with a row for each key. Writing, reading, clearing and freeing
 * all follow it, so what is written can be read back. Define JSON_OWNER as the struct.
 */
#pragma once

#include "util/field.h"
#include "util/json_build.h"

enum json_kind {
	JSON_KIND_TEXT,	  /* an array of char, read as field_text() does */
	JSON_KIND_LABEL,  /* likewise, but read as text_copy_printable() does */
	JSON_KIND_STRING, /* a pointer into the document, or NULL */
	JSON_KIND_U32,
	JSON_KIND_U64,
	JSON_KIND_INDEX, /* an int; null if it is negative */
	JSON_KIND_REAL,	 /* null if it is NAN */
	JSON_KIND_BOOL,
	JSON_KIND_CHOICE, /* an enum, by name */
	JSON_KIND_TEXTS,  /* a struct strings, read as field_texts() does */
	JSON_KIND_OBJECT,
	JSON_KIND_LIST, /* a pointer to the items, and a size_t that counts them */
	JSON_KIND_CUSTOM,
};

enum json_presence {
	JSON_ALWAYS,   /* always written; a file may lack it */
	JSON_REQUIRED, /* always written; a file must have it */
	JSON_IF_SET,   /* left out if it is empty, 0 or false; an object, if its first row is */
	JSON_NEVER,    /* only read: a custom row writes it */
};

struct json_row {
	const char *key; /* NULL ends a table */
	enum json_kind kind;
	enum json_presence presence;
	size_t offset, size;
	uint64_t most; /* of a number, a list's items or a choice's values; 0 is no limit */
	const struct json_schema *schema;
	size_t count_offset;
	const char *(*name)(unsigned int value);
	/* For a custom row. `read` is NULL if the value follows from the others. */
	void (*write)(struct json object, const char *key, const void *place);
	void (*read)(const struct field *field, void *place);
	void (*free)(void *place);
};

struct json_schema {
	size_t size;
	const struct json_row *rows;
	bool is_tuple; /* a list of numbers, without keys */
};

/* clang-format off */
/* It does not compile if the member has another type. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot be in parentheses
#define JSON_OFFSET(member, type) _Generic(((JSON_OWNER *)0)->member, type: offsetof(JSON_OWNER, member))
#define JSON_ROW(key_, kind_, member, type, ...) \
	{ .key = (key_), .kind = (kind_), .offset = JSON_OFFSET(member, type), \
	  .size = sizeof(((JSON_OWNER *)0)->member), .presence = __VA_ARGS__ }

/* Each ends with the presence, and then any other members of the row, such as `.most = 7`. */
#define JSON_TEXT(key, member, ...) JSON_ROW(key, JSON_KIND_TEXT, member, char *, __VA_ARGS__)
#define JSON_LABEL(key, member, ...) JSON_ROW(key, JSON_KIND_LABEL, member, char *, __VA_ARGS__)
#define JSON_STRING(key, member, ...) JSON_ROW(key, JSON_KIND_STRING, member, const char *, __VA_ARGS__)
#define JSON_U32(key, member, ...) JSON_ROW(key, JSON_KIND_U32, member, uint32_t, __VA_ARGS__)
#define JSON_U64(key, member, ...) JSON_ROW(key, JSON_KIND_U64, member, uint64_t, __VA_ARGS__)
#define JSON_INDEX(key, member, ...) JSON_ROW(key, JSON_KIND_INDEX, member, int, __VA_ARGS__)
#define JSON_REAL(key, member, ...) JSON_ROW(key, JSON_KIND_REAL, member, double, __VA_ARGS__)
#define JSON_BOOL(key, member, ...) JSON_ROW(key, JSON_KIND_BOOL, member, bool, __VA_ARGS__)
#define JSON_TEXTS(key, member, ...) JSON_ROW(key, JSON_KIND_TEXTS, member, struct strings, __VA_ARGS__)
#define JSON_CHOICE(key, member, name_, count, ...) \
	JSON_ROW(key, JSON_KIND_CHOICE, member, unsigned int, __VA_ARGS__, .name = (name_), .most = (count))
#define JSON_OBJECT(key_, member, schema_, presence_) \
	{ .key = (key_), .kind = JSON_KIND_OBJECT, .offset = offsetof(JSON_OWNER, member), \
	  .schema = &(schema_), .presence = (presence_) }
#define JSON_LIST(key_, items, count, schema_, ...) \
	{ .key = (key_), .kind = JSON_KIND_LIST, .offset = offsetof(JSON_OWNER, items), \
	  .count_offset = JSON_OFFSET(count, size_t), .schema = &(schema_), .presence = __VA_ARGS__ }
/* Its functions get the member, or with JSON_WHOLE the struct. */
#define JSON_CUSTOM(key_, member, write_, ...) \
	{ .key = (key_), .kind = JSON_KIND_CUSTOM, .offset = offsetof(JSON_OWNER, member), \
	  .write = (write_), .read = __VA_ARGS__ }
/* A struct strings whose texts are kept exactly: unescaped, in order, and with any repeats. */
#define JSON_WORDS(key_, member) \
	JSON_CUSTOM(key_, member, json_write_words, json_read_words, .free = json_free_words)
#define JSON_WHOLE(key_, write_, ...) \
	{ .key = (key_), .kind = JSON_KIND_CUSTOM, .write = (write_), .read = __VA_ARGS__ }

#define JSON_SCHEMA_OF(...) { sizeof(JSON_OWNER), (const struct json_row[]){ __VA_ARGS__, { 0 } }, false }
#define JSON_TUPLE_OF(...) { sizeof(JSON_OWNER), (const struct json_row[]){ __VA_ARGS__, { 0 } }, true }
/* clang-format on */

void json_write_words(struct json object, const char *key, const void *words);
void json_read_words(const struct field *list, void *words);
void json_free_words(void *words);

/* Sets the value to zeros, with NAN for each real number. */
void json_schema_clear(const struct json_schema *schema, void *value);
/* Frees what the value holds, and clears it. */
void json_schema_free(const struct json_schema *schema, void *value);
/* Appends a cleared item to a struct of a pointer and a count, such as a LIST_OF(). Returns it. */
void *json_schema_append(const struct json_schema *schema, void *list);

void json_schema_write(const struct json_schema *schema, const void *value, struct json object);
/* The text of a stored file: "version", and then the value's keys. Free it. */
char *json_schema_to_text(const struct json_schema *schema, const void *value, uint64_t version);
/* Fills a cleared value, and appends to its lists. Unknown keys are ignored. */
void json_schema_read(const struct json_schema *schema, void *value, const struct field *object);
