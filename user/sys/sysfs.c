// SPDX-License-Identifier: MIT
#include "sys/sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/auto_close.h"
#include "util/parse.h"

#define SPACE " \t\r\n"
/* Far more than a list of 8192 CPUs takes. A file in a capture can have any size. */
#define MAX_CPU_LIST_BYTES (1 << 20)

int sysfs_read(int directory, const char *path, char *value, size_t size)
{
	int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);
	char raw[SYSFS_VALUE_SIZE + 1];
	ssize_t length;
	int result;

	value[0] = '\0';
	if (fd < 0)
		return -errno;
	length = read(fd, raw, sizeof(raw) - 1);
	result = length < 0 ? -errno : 0;
	close(fd);
	if (length < 0)
		return result;
	while (length && strchr(SPACE, raw[length - 1]))
		length--;
	raw[length] = '\0';
	text_copy(value, size, raw + strspn(raw, SPACE));
	return 0;
}

void sysfs_read_cpu_list(int directory, const char *path, char **list)
{
	auto_close int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);
	GString *all = g_string_new(NULL);
	char part[SYSFS_VALUE_SIZE];
	ssize_t count = 0;

	while (fd >= 0 && all->len <= MAX_CPU_LIST_BYTES &&
	       (count = read(fd, part, sizeof(part))) > 0)
		g_string_append_len(all, part, count);
	/* A list that was not read to its end counts as unreadable. */
	g_string_truncate(all, count ? 0 : strspn(all->str, "0123456789,- "));
	*list = g_string_free(all, false);
}

int sysfs_read_label(int directory, const char *path, char *label, size_t size)
{
	char raw[SYSFS_VALUE_SIZE];
	int result = sysfs_read(directory, path, raw, sizeof(raw));

	text_escape(label, size, raw, ESCAPE_NON_ASCII);
	return result;
}

int sysfs_read_u64(int directory, const char *path, uint64_t *value)
{
	char text[32];
	int result = sysfs_read(directory, path, text, sizeof(text));

	*value = 0;
	if (result)
		return result;
	result = parse_u64(text, value);
	if (result)
		*value = 0;
	return result;
}

int sysfs_link_part(int directory, const char *path, unsigned int from_end, char *part, size_t size)
{
	char target[PATH_MAX], *slash;
	ssize_t length = readlinkat(directory, path, target, sizeof(target) - 1);

	part[0] = '\0';
	if (length < 0)
		return -errno;
	target[length] = '\0';
	for (slash = strrchr(target, '/'); from_end--; slash = strrchr(target, '/')) {
		if (!slash)
			return -ENOENT;
		*slash = '\0';
	}
	text_copy(part, size, slash ? slash + 1 : target);
	return 0;
}

int sysfs_list(int directory, const char *path, struct strings *names)
{
	struct dirent **entries;
	int count = scandirat(directory, path, &entries, NULL, NULL);

	*names = (struct strings){ 0 };
	if (count < 0)
		return -errno;
	names->items = g_new(char *, (size_t)count);
	for (int i = 0; i < count; i++) {
		if (entries[i]->d_name[0] != '.')
			names->items[names->count++] = g_strdup(entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	if (!names->count)
		strings_free(names);
	strings_sort(names);
	return 0;
}

int sysfs_hash_names(int directory, const char *path, uint64_t *hash)
{
	struct dirent **entries;
	const int count = scandirat(directory, path, &entries, NULL, NULL);

	if (count < 0)
		return -errno;
	for (int i = 0; i < count; i++) {
		*hash = text_hash(*hash, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return 0;
}

bool sysfs_exists(int directory, const char *path)
{
	struct stat status;

	/* access() would ignore the capabilities of a user other than root. */
	return fstatat(directory, path, &status, 0) == 0;
}

bool sysfs_is_absent(int result)
{
	return result == -ENOENT || result == -ENODEV || result == -ENOTDIR;
}
