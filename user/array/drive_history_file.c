// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "array/drive_history.h"
#include "util/field.h"
#include "util/file.h"
#include "util/json_build.h"
#include "util/safe_path.h"
#include "util/vector.h"

#define FILE_NAME "drives.json"
#define DRIVE_HISTORY_VERSION 1

#define FIELD(key, member)                                             \
	{                                                              \
		key, offsetof(struct remembered_drive, member),        \
			sizeof(((struct remembered_drive *)0)->member) \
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

static void take_drives(const struct field *document, void *context)
{
	struct drive_history *drives = context;
	struct field list;

	field_check_version(document, DRIVE_HISTORY_VERSION);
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

int drive_history_read(const char *dir, struct drive_history *drives, struct error *error)
{
	int result;

	*drives = (struct drive_history){ 0 };
	result = field_read_file(path_of("%s/" FILE_NAME, dir).text, take_drives, drives, error);
	return result == -ENOENT ? 0 : result;
}

static int replace_if_changed(const char *dir, const char *text, struct error *error)
{
	int result = 0, lock;
	char *old;

	if (file_read_text(path_of("%s/" FILE_NAME, dir).text, &old, error) ||
	    strcmp(old, text) != 0) {
		safe_path_make_dir(dir, 0700, error);
		lock = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (lock >= 0)
			flock(lock, LOCK_EX);
		result = file_replace(dir, FILE_NAME, text, error);
		if (lock >= 0)
			close(lock);
	}
	free(old);
	return result;
}

int drive_history_write(const char *dir, const struct drive_history *drives, struct error *error)
{
	bool failed;
	struct json document = json_new_object(&failed), list;
	char *text;
	int result;

	json_add_u64(document, "version", DRIVE_HISTORY_VERSION);
	list = json_add_array(document, "drives");
	for (size_t i = 0; i < drives->count; i++) {
		struct json drive = json_add_object(list, NULL);

		for (size_t j = 0; j < ARRAY_SIZE(fields); j++)
			json_add_string(drive, fields[j].key,
					(const char *)&drives->items[i] + fields[j].offset);
	}
	text = json_finish_as_text(document);
	result = text ? replace_if_changed(dir, text, error) : error_no_memory(error);
	free(text);
	return result;
}
