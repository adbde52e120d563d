// SPDX-License-Identifier: MIT
#include "host/arrays.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/vector.h"
#include "host/mdstat.h"
#include "host/sysfs.h"

struct md_array *md_arrays_add(struct md_arrays *arrays, const char *name)
{
	struct md_array *array = vector_grow(arrays->items, arrays->count, sizeof(*array));

	if (!array)
		return NULL;
	arrays->items = array;
	array += arrays->count++;
	memset(array, 0, sizeof(*array));
	text_escape(array->name, sizeof(array->name), name, ESCAPE_NON_ASCII);
	return array;
}

static void mark_slots(struct md_array *array)
{
	for (size_t i = 0; i < array->health.member_count; i++) {
		const struct array_member *member = &array->health.members[i];

		if (member->role != MEMBER_ACTIVE)
			continue;
		if (member->has_vanished)
			array->health.missing++;
		else if (member->slot != NO_SLOT && member->slot < MAX_ARRAY_SLOTS)
			array->is_in_sync[member->slot] = true;
	}
}

static void read_sync_wait(int md, struct md_array *array)
{
	const struct array_health *health = &array->health;
	char progress[32], start[32];

	sysfs_read(md, "sync_completed", progress, sizeof(progress));
	sysfs_read(md, "resync_start", start, sizeof(start));
	if (!strcmp(progress, "delayed"))
		array->sync_wait = SYNC_DELAYED;
	else if (text_starts_with(health->state, "read") && health->sync_action[0] && start[0] &&
		 strcmp(start, "none") != 0)
		array->sync_wait = SYNC_PENDING;
}

static int read_array(int md, struct md_array *array)
{
	char metadata[64];
	uint64_t sectors;
	int result = array_health_read_at(md, &array->health);

	if (result)
		return result;
	sysfs_read_label(md, "level", array->level, sizeof(array->level));
	sysfs_read_label(md, "uuid", array->uuid, sizeof(array->uuid));
	sysfs_read(md, "metadata_version", metadata, sizeof(metadata));
	if (!array->level[0] && text_starts_with(metadata, "external:"))
		text_copy(array->level, sizeof(array->level), "container");
	sysfs_read_u64(md, "../size", &sectors);
	array->size_bytes = sectors * 512;
	if (!strcmp(array->level, "raid10")) {
		uint32_t layout = array_read_number(md, "layout");

		array->near_copies = layout & 0xff;
		array->far_copies = layout >> 8 & 0xff;
	}
	array->least_bytes_per_s = 1024ULL * array_read_number(md, "sync_speed_min");
	read_sync_wait(md, array);
	mark_slots(array);
	return 0;
}

/* One array that cannot be read does not hide the others. */
static int add_from_sysfs(int root, const char *name, struct md_arrays *arrays)
{
	char path[NAME_MAX + 16];
	struct md_array *array;
	int md, result;

	snprintf(path, sizeof(path), "sys/block/%s/md", name);
	md = openat(root, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	result = md < 0 ? -errno : 0;
	if (sysfs_is_absent(result))
		return 0;
	array = md_arrays_add(arrays, name);
	if (array && !result)
		result = read_array(md, array);
	if (md >= 0)
		close(md);
	if (!array)
		return -ENOMEM;
	/* Opening /dev/mdN makes an empty one. */
	if (!strcmp(array->health.state, "clear")) {
		array_health_free(&array->health);
		arrays->count--;
	} else if (result) {
		array_health_free(&array->health);
		error_set(&array->failure, result, "cannot read /%s: %s", path, strerror(-result));
	}
	return 0;
}

static int read_mdstat(const char *root_name, struct md_arrays *arrays, struct error *error)
{
	char path[PATH_MAX] = "", *text;
	int result;

	text_append(path, sizeof(path), "%s/proc/mdstat", strcmp(root_name, "/") ? root_name : "");
	arrays->is_from_mdstat = true;
	result = file_read_text(path, &text, error);
	if (!result)
		result = mdstat_parse(text, path, arrays, error);
	free(text);
	return result;
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(((const struct md_array *)a)->name, ((const struct md_array *)b)->name);
}

int md_arrays_read(int root, const char *root_name, struct md_arrays *arrays, struct error *error)
{
	struct strings names = { 0 };
	int listed = sysfs_list(root, "sys/block", &names), result = 0;

	*arrays = (struct md_arrays){ 0 };
	for (size_t i = 0; i < names.count && !result; i++)
		result = add_from_sysfs(root, names.items[i], arrays);
	strings_free(&names);
	if (result)
		return error_no_memory(error);
	if (!arrays->count && sysfs_exists(root, "proc/mdstat"))
		result = read_mdstat(root_name, arrays, error);
	else if (listed)
		result = error_set(error, listed,
				   "%s has no proc/mdstat, and its sys/block cannot be listed: %s",
				   root_name, strerror(-listed));
	if (arrays->count)
		qsort(arrays->items, arrays->count, sizeof(*arrays->items), compare_names);
	return result;
}

void md_arrays_free(struct md_arrays *arrays)
{
	for (size_t i = 0; i < arrays->count; i++)
		array_health_free(&arrays->items[i].health);
	free(arrays->items);
	*arrays = (struct md_arrays){ 0 };
}

static bool is_monitor(const char *command_file)
{
	int fd = open(command_file, O_RDONLY | O_CLOEXEC);
	char words[1024] = "";
	ssize_t length = fd < 0 ? 0 : read(fd, words, sizeof(words) - 1);

	if (fd >= 0)
		close(fd);
	if (strcmp(basename(words), "mdadm") != 0)
		return false;
	for (const char *word = words; word < words + length; word += strlen(word) + 1)
		if (!strcmp(word, "--monitor") || !strcmp(word, "--follow") ||
		    text_starts_with(word, "-F"))
			return true;
	return false;
}

bool md_monitor_is_running(void)
{
	glob_t found = { 0 };
	bool is_running = false;

	/* Reading the command line of a process that is stuck in I/O can block; its name cannot. */
	glob("/proc/[0-9]*/comm", GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && !is_running; i++) {
		const char *path = found.gl_pathv[i];
		char name[32];

		sysfs_read(AT_FDCWD, path, name, sizeof(name));
		is_running = !strcmp(name, "mdadm") &&
			     is_monitor(path_of("%.*scmdline", (int)(strlen(path) - strlen("comm")),
						path)
						.text);
	}
	globfree(&found);
	return is_running;
}
