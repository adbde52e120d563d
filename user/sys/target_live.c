// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "sys/sysfs.h"
#include "sys/target_settings.h"

/* Only what can be both read and written is a setting. */
static int read_settings(struct target *target, struct part *part, const char *dir)
{
	struct strings files;
	int result = sysfs_list(AT_FDCWD, dir, &files);

	for (size_t i = 0; i < files.count; i++) {
		const struct path path = path_of("%s/%s", dir, files.items[i]);
		char value[SYSFS_VALUE_SIZE];
		struct stat status;
		size_t group;
		int failure;

		if (!setting_is_known(files.items[i], &group) || stat(path.text, &status) ||
		    !S_ISREG(status.st_mode) || !(status.st_mode & S_IWUSR))
			continue;
		failure = sysfs_read(AT_FDCWD, path.text, value, sizeof(value));
		if (!failure)
			part_set(part, files.items[i], strcmp(value, "(null)") ? value : "");
		else if (!sysfs_is_absent(failure))
			target->has_unread_settings = true;
	}
	strings_free(&files);
	return result;
}

/* What has just been removed is skipped. */
static int read_parts(struct target *target, enum part_kind kind, const char *parent,
		      const char *parent_dir, struct error *error)
{
	const struct part_type *type = &part_types[kind];
	const struct path list = path_of("%s/%s", parent_dir, type->list);
	struct strings names;
	int result = sysfs_list(AT_FDCWD, list.text, &names);

	for (size_t i = 0; i < names.count && (!result || sysfs_is_absent(result)); i++) {
		const struct path dir = path_of("%s/%s", list.text, names.items[i]);
		struct part *part = target_add(target, kind, parent, names.items[i]);

		result = read_settings(target, part, dir.text);
		if (!result && type->links)
			result = sysfs_list(AT_FDCWD, path_of("%s/%s", dir.text, type->links).text,
					    &part->links);
	}
	strings_free(&names);
	if (!result || sysfs_is_absent(result))
		return 0;
	return error_set(error, result, "cannot-read", "cannot read %s: %s", list.text,
			 strerror(-result));
}

static int read_kind(struct target *target, enum part_kind kind, const char *config,
		     struct error *error)
{
	const enum part_kind above = part_types[kind].parent;

	if (above == PART_KINDS)
		return read_parts(target, kind, "", config, error);
	/* By index, since the list grows. */
	for (size_t i = 0; i < target->count; i++) {
		const struct part *parent = target->parts[i];
		struct path dir;
		int result;

		if (parent->kind != above)
			continue;
		dir = path_of("%s/%s/%s", config, part_types[above].list, parent->name);
		result = read_parts(target, kind, parent->name, dir.text, error);
		if (result)
			return result;
	}
	return 0;
}

int target_read_live(const char *config, struct target *target, struct error *error)
{
	*target = (struct target){ 0 };
	for (enum part_kind kind = 0; kind < PART_KINDS; kind++) {
		int result = read_kind(target, kind, config, error);

		if (result)
			return result;
	}
	return 0;
}
