// SPDX-License-Identifier: MIT
#include "util/file_uses.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct entry {
	enum file_use use;
	enum {
		BY_INODE,
		BY_PATH,
		BY_DIR
	} kind;
	const char *option, *pattern;
	char *path;
	dev_t device;
	ino_t inode;
};

struct target {
	const struct safe_path *place;
	struct stat dir, file; /* st_nlink is 0 if there is no file yet */
};

static struct entry *entries;
static size_t entry_count;

static bool is_repeat(const struct entry *known, const struct entry *entry)
{
	if (known->use != entry->use || known->kind != entry->kind)
		return false;
	if (entry->kind == BY_INODE)
		return known->device == entry->device && known->inode == entry->inode;
	if (known->option || entry->option)
		return known->option == entry->option;
	return known->pattern == entry->pattern && !strcmp(known->path, entry->path);
}

static void add(struct entry entry, const char *path)
{
	entry.path = g_strdup(path);
	for (size_t i = 0; i < entry_count; i++) {
		if (is_repeat(&entries[i], &entry)) {
			g_free(entries[i].path);
			entries[i] = entry;
			return;
		}
	}
	entries = g_renew(struct entry, entries, entry_count + 1);
	entries[entry_count++] = entry;
}

void file_use_descriptor(enum file_use use, int fd)
{
	struct stat status;

	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		add((struct entry){ use, BY_INODE, .device = status.st_dev,
				    .inode = status.st_ino },
		    NULL);
}

void file_use_path(enum file_use use, const char *option, const char *path)
{
	add((struct entry){ use, BY_PATH, .option = option }, path);
}

void file_use_dir(enum file_use use, const char *dir, const char *pattern)
{
	add((struct entry){ use, BY_DIR, .pattern = pattern }, dir);
}

void file_uses_forget(void)
{
	for (size_t i = 0; i < entry_count; i++)
		g_free(entries[i].path);
	g_clear_pointer(&entries, g_free);
	entry_count = 0;
}

static bool is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool leads_to(int dir, const char *path, const struct stat *file)
{
	struct stat status;

	return !fstatat(dir, path, &status, 0) && is_same(&status, file);
}

static bool is_at_path(const struct target *target, const struct entry *entry)
{
	struct safe_path place;
	struct error ignored;
	bool is_there;

	if (target->file.st_nlink)
		return leads_to(AT_FDCWD, entry->path, &target->file);
	if (entry->use == FILE_INPUT || safe_path_find(entry->path, &place, &ignored))
		return false;
	is_there =
		!strcmp(place.name, target->place->name) && leads_to(place.dir, ".", &target->dir);
	close(place.dir);
	return is_there;
}

static bool has_link_in(const struct target *target, const struct entry *entry)
{
	DIR *dir = opendir(entry->path);
	const struct dirent *item;
	bool has_link = false;

	if (!dir)
		return false;
	while (!has_link && (item = readdir(dir)))
		has_link = !fnmatch(entry->pattern, item->d_name, 0) &&
			   leads_to(dirfd(dir), item->d_name, &target->file);
	closedir(dir);
	return has_link;
}

/* The directory is accessed only if it can matter, because its file system may hang. */
static bool is_in_dir(const struct target *target, const struct entry *entry)
{
	return (!fnmatch(entry->pattern, target->place->name, 0) &&
		leads_to(AT_FDCWD, entry->path, &target->dir)) ||
	       (target->file.st_nlink > 1 && has_link_in(target, entry));
}

static bool is_below_dir(const struct target *target, const struct entry *entry)
{
	const char *last = strrchr(entry->path, '/');
	char link[32], dir[PATH_MAX] = "", *end;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", target->place->dir);
	if (!target->file.st_nlink || !last || readlink(link, dir, sizeof(dir) - 1) < 0)
		return false;
	for (; (end = strrchr(dir, '/')); *end = '\0') {
		struct stat status;

		if (!strcmp(end, last) && !stat(dir, &status) &&
		    leads_to(AT_FDCWD, entry->path, &status))
			return true;
	}
	return false;
}

static bool matches(const struct target *target, const struct entry *entry)
{
	switch (entry->kind) {
	case BY_INODE:
		return target->file.st_nlink && target->file.st_dev == entry->device &&
		       target->file.st_ino == entry->inode;
	case BY_PATH:
		return is_at_path(target, entry);
	default:
		return entry->pattern ? is_in_dir(target, entry) : is_below_dir(target, entry);
	}
}

int file_find_use(const struct safe_path *place, bool is_output)
{
	struct target target = { .place = place };

	if (fstat(place->dir, &target.dir) ||
	    (fstatat(place->dir, place->name, &target.file, 0) && errno != ENOENT))
		return -errno;
	for (size_t i = 0; i < entry_count; i++) {
		const struct entry *entry = &entries[i];
		const bool is_output_option = entry->use == FILE_OUTPUT && entry->option;

		/* Descriptors may share a file, as with -o /dev/stdout and 2>&1. */
		if ((entry->use == FILE_OUTPUT && place->is_descriptor) || !matches(&target, entry))
			continue;
		if (!is_output || !is_output_option)
			return (int)entry->use;
		is_output = false;
	}
	return FILE_UNUSED;
}
