// SPDX-License-Identifier: MIT
#include "util/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "util/file.h"
#include "util/output_check.h"

#define APPEND_FLAGS (O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)

static int write_error(const struct output_file *file, int code, struct error *error)
{
	return error_set(error, code, "cannot-write", "cannot write to %s: %s", file->path,
			 strerror(-code));
}

/*
 * The draft is the output under a temporary name. All writers use the same name, so that its lock
 * excludes a second writer even before the output exists.
 */
static struct path draft_name(const struct output_file *file)
{
	return path_of(".%.230s.nvmescope.new", file->place.name);
}

/* Succeeds on a file system without locks, where no other process can hold one either. */
static bool take_lock(int fd)
{
	return !flock(fd, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK;
}

static bool has_name(int fd, int dir, const char *name)
{
	struct stat opened, named;

	return !fstat(fd, &opened) && !fstatat(dir, name, &named, AT_SYMLINK_NOFOLLOW) &&
	       opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/* A draft that nobody has locked was left by a kill or a power failure. */
static void remove_stale_draft(int dir, const char *name)
{
	int fd = openat(dir, name, APPEND_FLAGS);

	if (fd < 0)
		return;
	if (take_lock(fd) && has_name(fd, dir, name))
		unlinkat(dir, name, 0);
	close(fd);
}

/* Returns the draft's descriptor. Unless `like` is NULL, the draft gets that owner and mode. */
static int open_draft(const struct output_file *file, mode_t mode, const struct stat *like)
{
	const struct path name = draft_name(file);
	const int dir = file->place.dir;
	int fd, result;

	remove_stale_draft(dir, name.text);
	fd = openat(dir, name.text, APPEND_FLAGS | O_CREAT | O_EXCL, like ? 0600 : mode);
	if (fd < 0)
		return errno == EEXIST ? -EBUSY : -errno;
	if (!take_lock(fd) || !has_name(fd, dir, name.text)) {
		close(fd);
		return -EBUSY;
	}
	result = like ? file_set_owner(fd, like->st_uid, like->st_gid, like->st_mode & 0777) : 0;
	if (!result)
		return fd;
	unlinkat(dir, name.text, 0);
	close(fd);
	return result;
}

static int begin_draft(struct output_file *file, mode_t mode, const struct stat *like,
		       struct error *error)
{
	file->fd = open_draft(file, mode, like);
	file->is_draft = file->fd >= 0;
	if (file->fd == -EBUSY)
		return output_refuse_busy(file->path, error);
	return file->is_draft ? 0 : write_error(file, file->fd, error);
}

/*
 * An empty file is written in place: it has nothing to keep, and its creator may have it open, as
 * after mkstemp(3).
 */
static int open_over(struct output_file *file, mode_t mode, const struct stat *earlier,
		     struct error *error)
{
	const bool is_untrusted = safe_path_is_untrusted_file(&file->place, earlier);
	int fd, result;

	if (earlier->st_size) {
		result = output_check_keeping(file->path, &file->place, error);
		if (result)
			return result;
	}
	if (is_untrusted && !geteuid())
		return begin_draft(file, mode, NULL, error);
	fd = openat(file->place.dir, file->place.name, APPEND_FLAGS);
	if (fd < 0)
		return write_error(file, -errno, error);
	if (!take_lock(fd)) {
		result = output_refuse_busy(file->path, error);
	} else if (earlier->st_size) {
		struct stat like = *earlier;

		/* A private output does not inherit the earlier file's wider permissions. */
		if (!(mode & 077))
			like.st_mode &= ~(mode_t)077;
		result = begin_draft(file, mode, &like, error);
	} else {
		file->fd = fd;
		file->was_there = true;
		return 0;
	}
	close(fd);
	return result;
}

/* A descriptor, such as /dev/stdout, is appended to: whoever opened it chose between > and >>. */
static int open_nameless(struct output_file *file, const struct stat *status, struct error *error)
{
	file->is_special = !S_ISREG(status->st_mode);
	file->fd = openat(file->place.dir, file->place.name,
			  (file->is_special ? O_PATH : O_WRONLY | O_APPEND) | O_CLOEXEC |
				  (file->place.is_descriptor ? 0 : O_NOFOLLOW));
	if (file->fd < 0)
		return write_error(file, -errno, error);
	close(file->place.dir);
	file->place.dir = -1;
	return 0;
}

int output_file_open(struct output_file *file, const char *path, mode_t mode, struct error *error)
{
	struct stat status;
	int result;

	*file = (struct output_file){ .path = path, .fd = -1 };
	result = safe_path_find(path, &file->place, error);
	if (result) {
		file->place.dir = -1;
		return result;
	}
	result = output_check_target(path, &file->place, &status, error);
	if (result)
		return result;
	if (!status.st_mode)
		return begin_draft(file, mode, NULL, error);
	if (!S_ISREG(status.st_mode) || file->place.is_descriptor)
		return open_nameless(file, &status, error);
	return open_over(file, mode, &status, error);
}

void output_file_adopt(struct output_file *file, const char *name, int fd)
{
	*file = (struct output_file){ .path = name, .place.dir = -1, .fd = fd };
}

/*
 * Switches to a new file if the name is free, or has an empty file as logrotate creates. Otherwise
 * writing continues in the renamed file.
 */
static bool reopen(struct output_file *file, const struct stat *renamed)
{
	const struct safe_path *place = &file->place;
	int fd = openat(place->dir, place->name, APPEND_FLAGS | O_CREAT, renamed->st_mode & 0777);
	struct stat status;

	if (fd < 0)
		return false;
	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_size ||
	    safe_path_is_untrusted_file(place, &status) || !take_lock(fd)) {
		close(fd);
		return false;
	}
	fdatasync(file->fd);
	close(file->fd);
	file->fd = fd;
	file->has_new_entry = true;
	return true;
}

bool output_file_follow_rotation(struct output_file *file)
{
	const struct safe_path *place = &file->place;
	struct stat status;
	bool is_new;

	if (file->is_special || file->is_draft || fstat(file->fd, &status))
		return false;
	is_new = place->dir >= 0 && !has_name(file->fd, place->dir, place->name) &&
		 reopen(file, &status);
	if (!is_new && status.st_size >= file->end)
		return false;
	/* Standard output may lack O_APPEND, and a write at the old offset would leave a hole. */
	file->end = lseek(file->fd, 0, SEEK_END);
	file->was_rotated = true;
	return true;
}

/* A hard link avoids a moment in which the name has no file. Not every file system has them. */
static int keep_earlier(struct output_file *file)
{
	const struct path old = path_of("%s" OLD_SUFFIX, file->place.name);
	const int dir = file->place.dir;
	struct stat status;

	if (fstatat(dir, file->place.name, &status, AT_SYMLINK_NOFOLLOW))
		return errno == ENOENT ? 0 : -errno;
	if (!status.st_size)
		return 0;
	if ((unlinkat(dir, old.text, 0) && errno != ENOENT) ||
	    (linkat(dir, file->place.name, dir, old.text, 0) &&
	     renameat(dir, file->place.name, dir, old.text)))
		return -errno;
	file->kept_earlier = true;
	return 0;
}

static int rename_draft(struct output_file *file)
{
	file->has_new_entry = true;
	return renameat(file->place.dir, draft_name(file).text, file->place.dir, file->place.name)
		       ? -errno
		       : 0;
}

static int publish(struct output_file *file)
{
	int result;

	if (file->end && fsync(file->fd))
		return -errno;
	result = keep_earlier(file);
	if (result)
		return result;
	result = rename_draft(file);
	if (result)
		return result;
	file->is_draft = false;
	return 0;
}

static int open_special(struct output_file *file)
{
	int fd = file_reopen(file->fd, O_WRONLY);

	if (fd < 0)
		return fd;
	close(file->fd);
	file->fd = fd;
	return 0;
}

static int append(struct output_file *file, const void *bytes, size_t size)
{
	int result = fcntl(file->fd, F_GETFL) & O_PATH ? open_special(file) : 0;

	if (result)
		return result;
	result = file_write(file->fd, bytes, size);
	if (result) {
		/* Remove a partial write, so that a full disk leaves only whole lines. */
		if (file->place.dir >= 0 && lseek(file->fd, 0, SEEK_END) > file->end &&
		    ftruncate(file->fd, file->end))
			return -errno;
		return result;
	}
	file->end += (off_t)size;
	return file->is_draft ? publish(file) : 0;
}

int output_file_append(struct output_file *file, const void *bytes, size_t size,
		       struct error *error)
{
	int result = append(file, bytes, size);

	return result ? write_error(file, result, error) : 0;
}

static int rewrite_through_draft(struct output_file *file, const void *bytes, size_t size)
{
	struct stat status;
	int fd = fstat(file->fd, &status) ? -errno : open_draft(file, 0, &status), result;

	if (fd < 0)
		return fd;
	result = file_write(fd, bytes, size);
	if (result)
		goto remove_draft;
	result = fsync(fd) ? -errno : rename_draft(file);
	if (result)
		goto remove_draft;
	close(file->fd);
	file->fd = fd;
	return 0;

remove_draft:
	unlinkat(file->place.dir, draft_name(file).text, 0);
	close(fd);
	return result;
}

int output_file_rewrite(struct output_file *file, const void *bytes, size_t size,
			struct error *error)
{
	int result;

	if (file->place.dir < 0 || file->was_rotated ||
	    !has_name(file->fd, file->place.dir, file->place.name) ||
	    lseek(file->fd, 0, SEEK_END) < file->end)
		return 0;
	if (file->was_there)
		result = ftruncate(file->fd, 0) ? -errno : file_write(file->fd, bytes, size);
	else
		result = rewrite_through_draft(file, bytes, size);
	file->end = (off_t)size;
	return result ? write_error(file, result, error) : 0;
}

int output_file_sync(struct output_file *file, struct error *error)
{
	int dir;

	if (file->is_special)
		return 0;
	if (fdatasync(file->fd) && errno != EINVAL)
		return write_error(file, -errno, error);
	/* A directory that may be written but not read cannot be synced. */
	dir = file->has_new_entry ? openat(file->place.dir, ".", O_RDONLY | O_CLOEXEC) : -1;
	file->has_new_entry = false;
	if (dir >= 0) {
		fsync(dir);
		close(dir);
	}
	return 0;
}

void output_file_close(struct output_file *file)
{
	if (file->is_draft)
		unlinkat(file->place.dir, draft_name(file).text, 0);
	if (file->fd >= 0)
		close(file->fd);
	if (file->place.dir >= 0)
		close(file->place.dir);
}
