/* SPDX-License-Identifier: MIT */
/*
 * The JSON form of runs and results, as tables. Writing, reading, clearing and freeing all follow
 * them, so what is printed can be read back. docs/bench.md is the contract: add, never change.
 */
#pragma once

#include "base/field.h"
#include "base/json_build.h"
#include "bench/run.h"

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
	const struct shape *shape;
};

struct shape {
	size_t size;
	const struct slot *slots;
	bool is_tuple; /* a list of counts, without keys */
};

extern const struct shape benchmarks_shape, run_shape, result_shape, part_shape, member_shape;
extern const struct shape stage_shape, bucket_shape, repeat_shape, drive_shape, array_shape;
extern const struct shape setting_shape, step_shape;

/* Zeros, and NAN for each real number. */
void shape_clear(const struct shape *shape, void *value);
/* Leaves it clear. */
void shape_free(const struct shape *shape, void *value);
/* Appends a clear item to the LIST_OF() at `place`, or returns NULL. */
void *shape_append(const struct shape *shape, void *place);

void shape_write(const struct shape *shape, const void *value, struct json object);
/* Fills a clear value, and appends to its lists. Unknown keys are passed over. */
void shape_read(const struct shape *shape, void *value, const struct field *object);

/* Any bytes as a text of a result. UTF-8 stays as it is; what does not fit is cut. */
void result_text(char *to, size_t size, const char *from);
#define RESULT_TEXT(array, from) result_text(array, sizeof(array), from)
