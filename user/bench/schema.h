/* SPDX-License-Identifier: MIT */
/*
 * The JSON form of runs and results, as tables. Writing, reading, clearing and freeing all follow
 * them, so what is printed can be read back. docs/bench.md is the contract: add, never change.
 */
#pragma once

#include "bench/run.h"
#include "util/field.h"
#include "util/json_build.h"

enum slot_kind {
	SLOT_TEXT, /* left out when empty */
	SLOT_COUNT,
	SLOT_REAL, /* null when NAN */
	SLOT_BOOL,
	SLOT_TEXTS,
	SLOT_FINDINGS,
	SLOT_OBJECT,
	SLOT_OPTIONAL, /* an object that is left out when its first slot is empty or 0 */
	SLOT_LIST,
};

struct slot {
	const char *key; /* NULL ends a table */
	enum slot_kind kind;
	size_t offset, size;
	const struct json_schema *schema;
};

struct json_schema {
	size_t size;
	const struct slot *slots;
	bool is_tuple; /* a list of counts, without keys */
};

extern const struct json_schema benchmarks_schema, run_schema, result_schema, part_schema,
	member_schema;
extern const struct json_schema stage_schema, bucket_schema, repeat_schema, drive_schema,
	array_schema;
extern const struct json_schema setting_schema, step_schema;

/* Zeros, and NAN for each real number. */
void json_schema_clear(const struct json_schema *schema, void *value);
/* Leaves it clear. */
void json_schema_free(const struct json_schema *schema, void *value);
/* Appends a clear item to the LIST_OF() at `place`, or returns NULL. */
void *json_schema_append(const struct json_schema *schema, void *place);

void json_schema_write(const struct json_schema *schema, const void *value, struct json object);
/* Fills a clear value, and appends to its lists. Unknown keys are passed over. */
void json_schema_read(const struct json_schema *schema, void *value, const struct field *object);

/* Any bytes as a text of a result. UTF-8 stays as it is; what does not fit is cut. */
void result_text(char *to, size_t size, const char *from);
#define RESULT_TEXT(array, from) result_text(array, sizeof(array), from)
