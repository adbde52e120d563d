// SPDX-License-Identifier: MIT
#include "sys/arrays.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sys/mdstat.h"
#include "sys/member_drives.h"
#include "sys/process.h"
#include "sys/sysfs.h"
#include "util/auto_close.h"
#include "util/file.h"
#include "util/parse.h"

#define SECTOR_BYTES 512

static void read_sync_wait(int md, struct md_array *array)
{
	const struct array_health *health = &array->health;
	bool is_held =
		g_str_has_prefix(health->state, "read") || !strcmp(health->sync_action, "frozen");
	char progress[32], start[32];
	uint64_t last_sector;

	sysfs_read(md, "sync_completed", progress, sizeof(progress));
	sysfs_read(md, "resync_start", start, sizeof(start));
	if (!strcmp(progress, "delayed"))
		array->sync_wait = SYNC_DELAYED;
	else if (is_held && health->sync_action[0] && start[0] && strcmp(start, "none") != 0)
		array->sync_wait = SYNC_PENDING;
	else if (health->is_syncing && health->sync_done_bytes < health->sync_total_bytes &&
		 !sysfs_read_u64(md, "sync_max", &last_sector) &&
		 health->sync_done_bytes / SECTOR_BYTES >= last_sector)
		array->sync_wait = SYNC_PAUSED;
}

/* During a reshape, an attribute that changes reads "NEW (OLD)". */
static uint32_t read_old_number(int md, const char *name)
{
	char text[64], digits[10];
	uint64_t number;

	sysfs_read(md, name, text, sizeof(text));
	return sscanf(text, "%*[0-9] (%9[0-9])", digits) == 1 && !parse_u64(digits, &number)
		       ? (uint32_t)number
		       : 0;
}

static void read_geometry(int md, struct md_array *array)
{
	uint64_t sectors, kib;

	sysfs_read_u64(md, "../size", &sectors);
	array->size_bytes = sectors * SECTOR_BYTES;
	array->old_slots = read_old_number(md, "raid_disks");
	if (strcmp(array->level, "raid10") != 0)
		return;
	md_array_set_layout(array, array_read_number(md, "layout"));
	array->old_layout = read_old_number(md, "layout");
	array->chunk_bytes = array_read_number(md, "chunk_size");
	sysfs_read_u64(md, "component_size", &kib);
	array->member_sectors = 2 * kib;
}

static int read_array(int root, int md, const struct strings *disks, struct md_array *array)
{
	char metadata[64], policy[16];
	int result = array_health_read_at(md, &array->health);

	sysfs_read_u64(md, "../diskseq", &array->diskseq);
	if (result)
		return result;
	sysfs_read_label(md, "level", array->level, sizeof(array->level));
	sysfs_read_label(md, "uuid", array->uuid, sizeof(array->uuid));
	sysfs_read(md, "metadata_version", metadata, sizeof(metadata));
	md_array_set_metadata(array, metadata);
	read_geometry(md, array);
	array->least_bytes_per_s = 1024ULL * array_read_number(md, "sync_speed_min");
	array->has_write_behind = array_read_number(md, "bitmap/backlog");
	sysfs_read(md, "consistency_policy", policy, sizeof(policy));
	array->needs_journal = !strcmp(policy, "journal");
	read_sync_wait(md, array);
	for (size_t i = 0; i < array->health.member_count && !result; i++)
		result = member_drives_read(root, disks, &array->health.members[i]);
	return result;
}

/* One array that cannot be read does not hide the others. */
static void add_from_sysfs(int root, const char *name, const struct strings *disks,
			   struct md_arrays *arrays)
{
	char path[NAME_MAX + 16];
	auto_close int md = -1;
	struct md_array *array;
	int result;

	snprintf(path, sizeof(path), "sys/block/%s/md", name);
	md = openat(root, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	result = md < 0 ? -errno : 0;
	if (sysfs_is_absent(result))
		return;
	array = md_arrays_add(arrays, name);
	if (md >= 0)
		result = read_array(root, md, disks, array);
	/* Skip an array that has gone, and the empty one that opening /dev/mdN creates. */
	if (!strcmp(array->health.state, "clear") || (result && !sysfs_exists(root, path))) {
		array_health_free(&array->health);
		arrays->count--;
	} else if (result) {
		array_health_free(&array->health);
		error_set(&array->failure, result, "cannot-read", "cannot read /%s: %s", path,
			  strerror(-result));
	}
}

static int read_mdstat(const char *root_name, struct md_arrays *arrays, struct error *error)
{
	g_autofree char *text = NULL;
	char path[PATH_MAX] = "";
	int result;

	text_append(path, sizeof(path), "%s/proc/mdstat", strcmp(root_name, "/") ? root_name : "");
	arrays->is_from_mdstat = true;
	result = file_read_text(path, &text, error);
	if (result)
		return result;
	return mdstat_parse(text, path, arrays, error);
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(((const struct md_array *)a)->name, ((const struct md_array *)b)->name);
}

static void sort_and_assess(struct md_arrays *arrays)
{
	if (arrays->count)
		qsort(arrays->items, arrays->count, sizeof(*arrays->items), compare_names);
	redundancy_assess(arrays);
}

int md_arrays_read_sysfs(int root, struct md_arrays *arrays)
{
	struct strings names = { 0 };
	int result = sysfs_list(root, "sys/block", &names);

	*arrays = (struct md_arrays){ 0 };
	if (result)
		return result;
	for (size_t i = 0; i < names.count; i++)
		add_from_sysfs(root, names.items[i], &names, arrays);
	strings_free(&names);
	sort_and_assess(arrays);
	return 0;
}

int md_arrays_read(int root, const char *root_name, struct md_arrays *arrays, struct error *error)
{
	int result = md_arrays_read_sysfs(root, arrays);

	if (arrays->count)
		return 0;
	if (sysfs_exists(root, "proc/mdstat")) {
		result = read_mdstat(root_name, arrays, error);
		sort_and_assess(arrays);
		return result;
	}
	if (result)
		return error_set(error, result, "cannot-read",
				 "%s has no proc/mdstat, and its sys/block cannot be listed: %s",
				 root_name, strerror(-result));
	return 0;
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
		    g_str_has_prefix(word, "-F"))
			return true;
	return false;
}

bool md_monitor_is_running(void)
{
	return process_is_running("mdadm", is_monitor);
}
