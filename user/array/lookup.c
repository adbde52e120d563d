// SPDX-License-Identifier: MIT
#include "array/lookup.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sys/sysfs.h"
#include "util/file.h"

struct md_value {
	char text[64];
};

static struct md_value read_md(const char *name, const char *attribute)
{
	struct md_value value;

	sysfs_read(AT_FDCWD, path_of("/sys/block/%s/md/%s", name, attribute).text, value.text,
		   sizeof(value.text));
	return value;
}

static bool is_in_state(const char *name, const char *state)
{
	return !strcmp(read_md(name, "array_state").text, state);
}

bool array_find_running(const char *uuid, char name[DISK_NAME_SIZE])
{
	struct strings disks;

	name[0] = '\0';
	sysfs_list(AT_FDCWD, "/sys/block", &disks);
	for (size_t i = 0; i < disks.count && uuid[0] && !name[0]; i++)
		if (g_str_has_prefix(disks.items[i], "md") &&
		    !strcmp(read_md(disks.items[i], "uuid").text, uuid) &&
		    !is_in_state(disks.items[i], "inactive") &&
		    !is_in_state(disks.items[i], "clear"))
			text_copy(name, DISK_NAME_SIZE, disks.items[i]);
	strings_free(&disks);
	return name[0];
}

int array_read_running(const char *uuid, struct drive *array, struct error *error)
{
	char name[DISK_NAME_SIZE];

	if (array_find_running(uuid, name))
		return drive_read(name, array, error);
	*array = (struct drive){ 0 };
	return error_set(error, -ENODEV, "array-stopped",
			 "the array with the UUID %s is not running", uuid);
}

bool array_is_read_only(const char *name)
{
	return is_in_state(name, "readonly");
}

bool drive_find_inactive_array(const struct drive *drive, char name[DISK_NAME_SIZE])
{
	struct strings holders;
	bool is_found;

	sysfs_list(AT_FDCWD, path_of("/sys/block/%s/holders", drive->name).text, &holders);
	is_found = holders.count == 1 && is_in_state(holders.items[0], "inactive");
	if (is_found)
		text_copy(name, DISK_NAME_SIZE, holders.items[0]);
	strings_free(&holders);
	return is_found;
}

struct write_mark array_write_mark(const char *name)
{
	char boot_id[40], counters[512], written[24], discarded[24];
	struct write_mark mark = { "" };
	uint64_t is_counted, diskseq;

	if (sysfs_read_u64(AT_FDCWD, path_of("/sys/block/%s/queue/iostats", name).text,
			   &is_counted) ||
	    !is_counted ||
	    sysfs_read_u64(AT_FDCWD, path_of("/sys/block/%s/diskseq", name).text, &diskseq) ||
	    sysfs_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", boot_id, sizeof(boot_id)) ||
	    sysfs_read(AT_FDCWD, path_of("/sys/block/%s/stat", name).text, counters,
		       sizeof(counters)) ||
	    sscanf(counters, "%*s %*s %*s %*s %*s %*s %23s %*s %*s %*s %*s %*s %*s %23s", written,
		   discarded) != 2)
		return mark;
	WRITE(mark.text, "%s %" PRIu64 " %s %s", boot_id, diskseq, written, discarded);
	return mark;
}

bool array_is_unwritten_since(const char *name, const struct write_mark *mark)
{
	return mark->text[0] && !strcmp(mark->text, array_write_mark(name).text);
}

bool array_link_is_stale(const char *link)
{
	char name[DISK_NAME_SIZE];

	return !sysfs_link_part(AT_FDCWD, link, 0, name, sizeof(name)) &&
	       (!read_md(name, "array_state").text[0] || is_in_state(name, "clear"));
}

const char *mdadm_conf_path(void)
{
	return access("/etc/mdadm", F_OK) ? "/etc/mdadm.conf" : "/etc/mdadm/mdadm.conf";
}

const char *mdadm_uuid(struct plan *plan, const char *uuid)
{
	return plan_text(plan, "%.8s:%.4s%.4s:%.4s%.4s:%.8s", uuid, uuid + 9, uuid + 14, uuid + 19,
			 uuid + 24, uuid + 28);
}

/* The value of the entry's KEY=VALUE. A word that begins with '#' starts a comment. */
static struct path value_in(const char *entry, const char *key)
{
	g_autofree char *copy = g_strdup(entry);

	for (char *lines = copy, *line; (line = strsep(&lines, "\n"));)
		for (const char *word; (word = strsep(&line, " \t\r")) && word[0] != '#';)
			if (!strncasecmp(word, key, strlen(key)))
				return path_of("%s", word + strlen(key));
	return path_of("%s", "");
}

/* mdadm ignores the punctuation in a UUID. */
static struct path digits_of(const char *uuid)
{
	struct path digits = { "" };

	for (; *uuid; uuid++)
		if (g_ascii_isxdigit(*uuid))
			WRITE(digits.text, "%c", g_ascii_tolower(*uuid));
	return digits;
}

int mdadm_conf_find(const char *uuid, struct strings *entries, struct error *error)
{
	g_autofree char *text = NULL;
	int result = file_read_text(mdadm_conf_path(), &text, error);

	if (result)
		return result == -ENOENT ? 0 : result;
	for (const char *entry = text, *end; *entry; entry = end + (*end != '\0')) {
		g_autofree char *copy = NULL;

		/* A line that begins with white space continues the one before it. */
		for (end = strchrnul(entry, '\n'); *end && (end[1] == ' ' || end[1] == '\t');)
			end = strchrnul(end + 1, '\n');
		copy = g_strndup(entry, (size_t)(end - entry));
		if (!strncasecmp(copy, "ARR", 3) &&
		    !strcmp(digits_of(value_in(copy, "UUID=").text).text, digits_of(uuid).text))
			strings_add_unique(entries, copy);
	}
	return 0;
}

struct path mdadm_conf_spare_group(const char *uuid)
{
	struct strings entries = { 0 };
	struct error ignored;
	struct path group;

	mdadm_conf_find(uuid, &entries, &ignored);
	group = value_in(entries.count ? entries.items[0] : "", "spare-group=");
	strings_free(&entries);
	return group;
}
