// SPDX-License-Identifier: MIT
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/text.h"

#define MAX_TEXT_MIB 64
#define MAX_TEXT_SIZE ((size_t)MAX_TEXT_MIB << 20)

struct path path_of(const char *format, ...)
{
	va_list arguments;
	struct path path;

	va_start(arguments, format);
	if (vsnprintf(path.text, sizeof(path.text), format, arguments) >= (int)sizeof(path.text))
		path.text[0] = '\0';
	va_end(arguments);
	return path;
}

static int read_all(int fd, const char *path, struct buffer *text, struct error *error)
{
	char block[16384];

	while (text->size <= MAX_TEXT_SIZE && !text->failed) {
		ssize_t count = read(fd, block, sizeof(block));

		if (count < 0)
			return error_set(error, -errno, "cannot read %s: %s", path,
					 strerror(errno));
		if (memchr(block, '\0', (size_t)count))
			return error_set(error, -EINVAL,
					 "%s is UTF-16 or binary: save it as UTF-8 text", path);
		buffer_add(text, count ? block : "", count ? (size_t)count : 1);
		if (!count && !text->failed)
			return 0;
	}
	if (text->failed)
		return error_no_memory(error);
	return error_set(error, -EFBIG, "%s is over %d MiB: is it the right file?", path,
			 MAX_TEXT_MIB);
}

int file_read_text(const char *path, char **text, struct error *error)
{
	int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct buffer bytes = { 0 };
	int result;

	*text = NULL;
	if (fd < 0)
		return error_set(error, -errno, "cannot read %s: %s", path, strerror(errno));
	result = read_all(fd, path, &bytes, error);
	close(fd);
	if (result)
		buffer_free(&bytes);
	else
		*text = (char *)bytes.bytes;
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

struct ownership {
	uid_t user; /* -1 for whoever writes it, and so for the group */
	gid_t group;
	mode_t mode;
};

static int write_durably(int directory, const char *name, const char *text, struct ownership owner)
{
	int fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), result;

	if (fd < 0)
		return -errno;
	result = file_write(fd, text, strlen(text));
	if (!result && (fchown(fd, owner.user, owner.group) || fchmod(fd, owner.mode) || fsync(fd)))
		result = -errno;
	close(fd);
	return result;
}

static int replace(const char *directory, const char *name, const char *text,
		   struct ownership owner, struct error *error)
{
	int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC), result;
	const struct path draft = path_of(".%s.new", name);

	if (fd < 0)
		return error_set(error, -errno, "cannot use the folder %s: %s", directory,
				 strerror(errno));
	unlinkat(fd, draft.text, 0);
	result = write_durably(fd, draft.text, text, owner);
	if (!result && (renameat(fd, draft.text, fd, name) || fsync(fd)))
		result = -errno;
	if (result) {
		unlinkat(fd, draft.text, 0);
		error_set(error, result, "cannot write %s/%s: %s", directory, name,
			  strerror(-result));
	}
	close(fd);
	return result;
}

int file_replace(const char *directory, const char *name, const char *text, struct error *error)
{
	if (mkdir(directory, 0700) && errno != EEXIST)
		return error_set(error, -errno, "cannot use the folder %s: %s", directory,
				 strerror(errno));
	return replace(directory, name, text, (struct ownership){ (uid_t)-1, (gid_t)-1, 0600 },
		       error);
}

int file_put(const char *path, const char *text, mode_t mode, struct error *error)
{
	struct ownership owner = { (uid_t)-1, (gid_t)-1, mode };
	struct path name = path_of("%s", path), folder;
	struct stat status;

	if (!lstat(path, &status)) {
		if (S_ISLNK(status.st_mode) && status.st_uid && status.st_uid != geteuid())
			return error_set(error, -EPERM, "%s is another user's link", path);
		if (!realpath(path, name.text) || stat(name.text, &status) ||
		    !S_ISREG(status.st_mode))
			return error_set(error, -EINVAL, "%s is not a plain file", path);
		owner = (struct ownership){ status.st_uid, status.st_gid, status.st_mode & 0777 };
	}
	folder = name;
	return replace(dirname(folder.text), basename(name.text), text, owner, error);
}
