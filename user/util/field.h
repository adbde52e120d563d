/* SPDX-License-Identifier: MIT */
/*
 * Typed reading of a parsed JSON document. The first failure is kept with its place, such as
 * "rows[3].count", and later reads do no harm, so check once, at the end.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/error.h"
#include "util/text.h"

struct json_object;

/* The first failure in reading a document. All of its fields share one of these. */
struct field_status {
	int result;
	struct error error;
	bool has_secrets; /* no message quotes a value that is long enough to be a key */
};

/* A value in the document. It must not outlive its parent. */
struct field {
	struct json_object *node; /* NULL if it is absent or null */
	struct field_status *status;
	const struct field *parent;
	const char *key; /* NULL in a list */
	size_t index;
};

/*
 * Parses the file and calls `take` with its top-level value. An error's text begins with "PATH: ".
 * Returns -ENOENT if there is no such file.
 */
int field_read_file(const char *path, void (*take)(const struct field *document, void *context),
		    void *context, struct error *error);
/* Fails unless the document's "version" is the known one. */
void field_check_version(const struct field *document, unsigned int known);

struct field field_get(const struct field *object, const char *key);
/* The same, but it must be there. */
struct field field_need(const struct field *object, const char *key);
/* Whether the key is there, even as null. */
bool field_has(const struct field *object, const char *key);

/* 0 if the list is absent. Also 0 after any failure, so that every loop ends. */
size_t field_length(const struct field *list);
struct field field_at(const struct field *list, size_t index);

/* These give 0, false or "" for a field that is absent. */
uint64_t field_number(struct field field, uint64_t most);
double field_real(struct field field);
bool field_bool(struct field field);
/* The text as it is in the file, unescaped: compare it, but do not print it. */
const char *field_word(struct field field);
/* Escaped to printable ASCII. Text that does not fit is a failure. */
void field_text(struct field field, char *text, size_t size);
#define FIELD_TEXT(field, array) field_text(field, array, sizeof(array))
/* Adds each text of the list that is not yet in `texts`. */
void field_texts(struct field list, struct strings *texts);

/* `format` continues a sentence that begins with the field's place. */
void field_fail_as(const struct field *field, const char *id, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
#define field_fail(field, ...) field_fail_as(field, "bad-field", __VA_ARGS__)
