// SPDX-License-Identifier: MIT
/* The lines of /etc/fstab that name a drive. */
#include <errno.h>
#include <libmount.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sys/usage.h"
#include "sys/usage_scan.h"
#include "util/file.h"
#include "util/memory.h"

static bool entry_names_drive(const struct drive *drive, const struct strings *names,
			      struct libmnt_cache *tags, struct libmnt_fs *entry)
{
	const char *tag, *value;
	struct file_id id;

	if (mnt_fs_get_tag(entry, &tag, &value))
		return usage_read_node(mnt_fs_get_srcpath(entry), &id) &&
		       drive_covers(drive, id.device);
	for (size_t i = 0; i < names->count; i++) {
		const struct path node = path_of("/dev/%s", names->items[i]);

		mnt_cache_read_tags(tags, node.text);
		if (mnt_cache_device_has_tag(tags, node.text, tag, value))
			return true;
	}
	return false;
}

static int find_in_fstab(const struct drive *drive, const struct strings *names,
			 struct libmnt_table *table, struct error *error)
{
	struct libmnt_iter *each = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_cache *tags = mnt_new_cache();
	struct libmnt_fs *entry;
	int result = 0;

	memory_require(each && tags);
	while (!result && !mnt_table_next_fs(table, each, &entry))
		if (mnt_fs_get_option(entry, "noauto", NULL, NULL) &&
		    entry_names_drive(drive, names, tags, entry))
			result = error_set(error, -EBUSY, "device-in-fstab",
					   "/etc/fstab would mount it at %s",
					   mnt_fs_get_target(entry));
	mnt_unref_cache(tags);
	mnt_free_iter(each);
	return result;
}

static int list_names(const struct drive *drive, struct strings *names, struct error *error)
{
	int result = drive_list_partitions(drive, names);

	if (result)
		return error_set(error, -EIO, "use-unknown",
				 "cannot tell whether it is in use: cannot list its partitions: %s",
				 strerror(-result));
	strings_add(names, drive->name);
	return 0;
}

int usage_at_boot(const struct drive *drive, struct error *error)
{
	struct libmnt_table *table;
	struct strings names;
	int result = list_names(drive, &names, error);

	if (result)
		return result;
	table = mnt_new_table_from_file("/etc/fstab");
	if (table)
		result = find_in_fstab(drive, &names, table, error);
	else if (!access("/etc/fstab", F_OK))
		result = error_set(error, -EIO, "use-unknown", "cannot read /etc/fstab");
	mnt_unref_table(table);
	strings_free(&names);
	return result;
}

static bool line_names_drive(const struct drive *drive, const struct strings *names,
			     struct libmnt_cache *tags, char *line)
{
	struct libmnt_table *table = mnt_new_table();
	FILE *stream = fmemopen(line, strlen(line), "r");
	struct libmnt_fs *entry;
	bool is_named;

	memory_require(table && stream);
	is_named = !mnt_table_parse_stream(table, stream, "/etc/fstab") &&
		   !mnt_table_first_fs(table, &entry) &&
		   entry_names_drive(drive, names, tags, entry);
	fclose(stream);
	mnt_unref_table(table);
	return is_named;
}

int usage_fstab_lines(const struct drive *drive, struct strings *lines, struct error *error)
{
	g_autofree char *text = NULL;
	int result = file_read_text("/etc/fstab", &text, error);
	struct libmnt_cache *tags;
	struct strings names;

	if (result)
		return result == -ENOENT ? 0 : result;
	result = list_names(drive, &names, error);
	tags = mnt_new_cache();
	memory_require(tags);
	for (char *rest = text, *line; !result && (line = strsep(&rest, "\n"));)
		if (line[0] && line_names_drive(drive, &names, tags, line))
			strings_add_unique(lines, line);
	mnt_unref_cache(tags);
	strings_free(&names);
	return result;
}
