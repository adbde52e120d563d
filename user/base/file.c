// SPDX-License-Identifier: MIT
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

#define MAX_TEXT_MIB 64
#define MAX_TEXT_SIZE ((size_t)MAX_TEXT_MIB << 20)

/* `text` has room for MAX_TEXT_SIZE + 1 bytes. */
static int read_all(int fd, const char *path, char *text, struct error *error)
{
	size_t size = 0;

	while (size <= MAX_TEXT_SIZE) {
		ssize_t count = read(fd, text + size, MAX_TEXT_SIZE + 1 - size);

		if (count < 0)
			return error_set(error, -errno, "cannot read %s: %s", path,
					 strerror(errno));
		if (memchr(text + size, '\0', (size_t)count))
			return error_set(error, -EINVAL,
					 "%s is UTF-16 or binary: save it as UTF-8 text", path);
		size += (size_t)count;
		if (!count) {
			text[size] = '\0';
			return 0;
		}
	}
	return error_set(error, -EFBIG, "%s is over %d MiB: is it the right file?", path,
			 MAX_TEXT_MIB);
}

int file_read_text(const char *path, char **text, struct error *error)
{
	int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	int result;

	*text = NULL;
	if (fd < 0)
		return error_set(error, -errno, "cannot read %s: %s", path, strerror(errno));
	/* Pages that are never written cost nothing. */
	*text = malloc(MAX_TEXT_SIZE + 1);
	result = *text ? read_all(fd, path, *text, error) : error_no_memory(error);
	close(fd);
	if (result) {
		free(*text);
		*text = NULL;
	}
	return result;
}

int file_write(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = write(fd, (const char *)bytes + done, size - done);

		if (count < 0)
			return -errno;
		done += (size_t)count;
	}
	return 0;
}

static int write_durably(int directory, const char *name, const char *text)
{
	int fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), result;

	if (fd < 0)
		return -errno;
	result = file_write(fd, text, strlen(text));
	if (!result && fsync(fd))
		result = -errno;
	close(fd);
	return result;
}

int file_replace(const char *directory, const char *name, const char *text, struct error *error)
{
	char draft[NAME_MAX + 1] = "";
	int fd = -1, result;

	text_append(draft, sizeof(draft), "%s.new", name);
	if (mkdir(directory, 0700) == 0 || errno == EEXIST)
		fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return error_set(error, -errno, "cannot use the folder %s: %s", directory,
				 strerror(errno));
	unlinkat(fd, draft, 0);
	result = write_durably(fd, draft, text);
	if (!result && (renameat(fd, draft, fd, name) || fsync(fd)))
		result = -errno;
	if (result) {
		unlinkat(fd, draft, 0);
		error_set(error, result, "cannot write %s/%s: %s", directory, name,
			  strerror(-result));
	}
	close(fd);
	return result;
}
