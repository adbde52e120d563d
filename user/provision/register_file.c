// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <json.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/field.h"
#include "base/file.h"
#include "base/vector.h"
#include "provision/register.h"

#define FILE_NAME "drives.json"
#define REGISTER_VERSION 1

#define FIELD(key, member)                                                                         \
	{                                                                                          \
		key, offsetof(struct registered, member), sizeof(((struct registered *)0)->member) \
	}

static const struct {
	const char *key;
	size_t offset, size;
} fields[] = {
	FIELD("array_uuid", array_uuid),
	FIELD("name", name),
	FIELD("serial", identity.serial),
	FIELD("model", identity.model),
	FIELD("pci_address", identity.pci_address),
	FIELD("bay", identity.bay),
};

static int read_file(const char *folder, char path[PATH_MAX], char **text, struct error *error)
{
	path[0] = '\0';
	text_append(path, PATH_MAX, "%s/" FILE_NAME, folder);
	return file_read_text(path, text, error);
}

static void take_drives(const struct field *document, struct drive_register *drives)
{
	const struct field version = field_need(document, "version");
	struct field list;

	if (field_number(version, UINT64_MAX) != REGISTER_VERSION)
		field_fail(&version, "is unknown to this release, which reads %d",
			   REGISTER_VERSION);
	list = field_need(document, "drives");
	drives->items = calloc(field_length(&list) + 1, sizeof(*drives->items));
	field_check_memory(&list, drives->items ? 0 : -ENOMEM);
	for (; drives->items && drives->count < field_length(&list); drives->count++) {
		const struct field drive = field_at(&list, drives->count);

		for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
			field_text(field_need(&drive, fields[i].key),
				   (char *)&drives->items[drives->count] + fields[i].offset,
				   fields[i].size);
	}
}

int register_read(const char *folder, struct drive_register *drives, struct error *error)
{
	struct verdict verdict = { 0 };
	struct field document = { .verdict = &verdict };
	char path[PATH_MAX], *text;
	int result = read_file(folder, path, &text, error);

	*drives = (struct drive_register){ 0 };
	if (result)
		return result == -ENOENT ? 0 : result;
	text_blank_invisibles(text);
	document.node = json_tokener_parse(text);
	if (document.node)
		take_drives(&document, drives);
	else
		verdict.result = error_set(&verdict.error, -EINVAL, "it is not JSON");
	json_object_put(document.node);
	free(text);
	return verdict.result ? error_set(error, verdict.result, "%s: %s", path, verdict.error.text)
			      : 0;
}

/* Takes over `value`, which may be NULL. A NULL key appends to an array. */
static struct json_object *add(struct json_object *parent, const char *key,
			       struct json_object *value, bool *failed)
{
	if (parent && value &&
	    !(key ? json_object_object_add(parent, key, value)
		  : json_object_array_add(parent, value)))
		return value;
	json_object_put(value);
	*failed = true;
	return NULL;
}

static int replace_if_changed(const char *folder, const char *text, struct error *error)
{
	char path[PATH_MAX], *old;
	int result = 0, lock;

	if (read_file(folder, path, &old, error) || strcmp(old, text) != 0) {
		mkdir(folder, 0700);
		lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (lock >= 0)
			flock(lock, LOCK_EX);
		result = file_replace(folder, FILE_NAME, text, error);
		if (lock >= 0)
			close(lock);
	}
	free(old);
	return result;
}

int register_write(const char *folder, const struct drive_register *drives, struct error *error)
{
	struct json_object *document = json_object_new_object(), *list;
	bool failed = false;
	const char *text;
	int result;

	add(document, "version", json_object_new_int(REGISTER_VERSION), &failed);
	list = add(document, "drives", json_object_new_array(), &failed);
	for (size_t i = 0; i < drives->count; i++) {
		struct json_object *drive = add(list, NULL, json_object_new_object(), &failed);

		for (size_t j = 0; j < ARRAY_SIZE(fields); j++)
			add(drive, fields[j].key,
			    json_object_new_string((const char *)&drives->items[i] +
						   fields[j].offset),
			    &failed);
	}
	text = failed ? NULL : json_object_to_json_string_ext(document, JSON_C_TO_STRING_PRETTY);
	result = text ? replace_if_changed(folder, text, error) : error_no_memory(error);
	json_object_put(document);
	return result;
}
