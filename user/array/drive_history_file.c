// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "array/drive_history.h"
#include "util/file.h"
#include "util/json_schema.h"
#include "util/safe_path.h"

#define FILE_NAME "drives.json"
#define DRIVE_HISTORY_VERSION 1

#define JSON_OWNER struct remembered_drive
/* clang-format off */
static const struct json_schema drive_schema = JSON_SCHEMA_OF(
	JSON_TEXT("array_uuid", array_uuid, JSON_REQUIRED),
	JSON_TEXT("name", name, JSON_REQUIRED),
	JSON_TEXT("serial", identity.serial, JSON_REQUIRED),
	JSON_TEXT("model", identity.model, JSON_REQUIRED),
	JSON_TEXT("pci_address", identity.pci_address, JSON_REQUIRED),
	JSON_TEXT("bay", identity.bay, JSON_REQUIRED));
/* clang-format on */
#undef JSON_OWNER

#define JSON_OWNER struct drive_history
/* clang-format off */
static const struct json_schema file_schema = JSON_SCHEMA_OF(
	JSON_LIST("drives", items, count, drive_schema, JSON_REQUIRED));
/* clang-format on */
#undef JSON_OWNER

static void take_drives(const struct field *document, void *drives)
{
	field_check_version(document, DRIVE_HISTORY_VERSION);
	json_schema_read(&file_schema, drives, document);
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
	g_autofree char *old = NULL;
	int result, lock;

	if (!file_read_text(path_of("%s/" FILE_NAME, dir).text, &old, error) && !strcmp(old, text))
		return 0;
	safe_path_make_dir(dir, 0700, error);
	lock = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock >= 0)
		flock(lock, LOCK_EX);
	result = file_replace(dir, FILE_NAME, text, error);
	if (lock >= 0)
		close(lock);
	return result;
}

int drive_history_write(const char *dir, const struct drive_history *drives, struct error *error)
{
	g_autofree char *text = json_schema_to_text(&file_schema, drives, DRIVE_HISTORY_VERSION);

	return replace_if_changed(dir, text, error);
}
