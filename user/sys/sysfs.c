// SPDX-License-Identifier: MIT
#include "sys/sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/buffer.h"
#include "util/parse.h"

#define SPACE " \t\r\n"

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

int sysfs_read_cpu_list(int directory, const char *path, char **list)
{
	int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);
	struct buffer all = { 0 };
	char part[SYSFS_VALUE_SIZE];
	ssize_t count = 0;

	while (fd >= 0 && (count = read(fd, part, sizeof(part))) > 0)
		buffer_add(&all, part, (size_t)count);
	if (fd >= 0)
		close(fd);
	buffer_add(&all, "", 1);
	*list = all.failed ? NULL : strdup(count ? "" : (const char *)all.bytes);
	if (*list)
		(*list)[strspn(*list, "0123456789,- ")] = '\0';
	buffer_free(&all);
	return *list ? 0 : -ENOMEM;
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

	if (!result)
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
	int count = scandirat(directory, path, &entries, NULL, NULL), result = 0;

	*names = (struct strings){ 0 };
	if (count < 0)
		return -errno;
	for (int i = 0; i < count; i++) {
		if (!result && entries[i]->d_name[0] != '.')
			result = strings_add(names, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	if (result)
		strings_free(names);
	strings_sort(names);
	return result;
}

bool sysfs_exists(int directory, const char *path)
{
	struct stat status;

	/* access() would leave out the capabilities of a user other than root. */
	return fstatat(directory, path, &status, 0) == 0;
}

bool sysfs_is_absent(int result)
{
	return result == -ENOENT || result == -ENODEV || result == -ENOTDIR;
}
