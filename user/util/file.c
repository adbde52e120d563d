// SPDX-License-Identifier: MIT
#include "util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/openat2.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "util/auto_close.h"
#include "util/file_uses.h"
#include "util/safe_path.h"
#include "util/text.h"
#include "util/worker.h"

#define MAX_TEXT_MIB 64
#define MAX_TEXT_SIZE ((size_t)MAX_TEXT_MIB << 20)
/* With relatime, a read updates an access time that is a day old. */
#define FRESH_ACCESS_S (23L * 3600)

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

static int read_all(int fd, const char *path, GString *text, struct error *error)
{
	char block[16384];

	while (text->len <= MAX_TEXT_SIZE) {
		ssize_t count = read(fd, block, sizeof(block));

		if (count < 0)
			return error_set(error, -errno, "cannot-read", "cannot read %s: %s", path,
					 strerror(errno));
		if (!count)
			return 0;
		if (memchr(block, '\0', (size_t)count))
			return error_set(error, -EINVAL, "not-utf8",
					 "%s is UTF-16 or binary: save it as UTF-8 text", path);
		g_string_append_len(text, block, count);
	}
	return error_set(error, -EFBIG, "file-too-large",
			 "%s is over %d MiB: is it the right file?", path, MAX_TEXT_MIB);
}

int file_read_text(const char *path, char **text, struct error *error)
{
	g_autoptr(GString) contents = g_string_new(NULL);
	auto_close int fd =
		strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	int result;

	*text = NULL;
	if (fd < 0)
		return error_set(error, -errno, "cannot-read", "cannot read %s: %s", path,
				 strerror(errno));
	file_use_descriptor(FILE_INPUT, fd);
	result = read_all(fd, path, contents, error);
	if (result)
		return result;
	*text = g_string_free(g_steal_pointer(&contents), false);
	return 0;
}

/* A read that updates the access time writes the inode, and can block on the journal. */
static bool has_fresh_access_time(int fd)
{
	struct statx status;

	return !statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &status) &&
	       status.stx_atime.tv_sec > status.stx_ctime.tv_sec &&
	       status.stx_atime.tv_sec > status.stx_mtime.tv_sec &&
	       status.stx_atime.tv_sec > time(NULL) - FRESH_ACCESS_S;
}

bool file_is_cached(const char *path)
{
	const struct open_how how = { .flags = O_RDONLY | O_NOATIME | O_NONBLOCK | O_CLOEXEC,
				      .resolve = RESOLVE_CACHED };
	int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));
	char block[16384];
	ssize_t count;

	if (fd < 0)
		return errno == ENOENT;
	count = has_fresh_access_time(fd) ? 1 : -1;
	for (size_t size = 0; count > 0 && size <= MAX_TEXT_SIZE; size += (size_t)count)
		count = preadv2(fd, &(struct iovec){ block, sizeof(block) }, 1, -1, RWF_NOWAIT);
	close(fd);
	return !count;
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

int file_reopen(int fd, int flags)
{
	int reopened = open(path_of("/proc/self/fd/%d", fd).text, flags | O_CLOEXEC);

	return reopened < 0 ? -errno : reopened;
}

/*
 * FAT has no owners, and NFS may forbid root to set them. The file then stays private to the user
 * who wrote it.
 */
int file_set_owner(int fd, uid_t user, gid_t group, mode_t mode)
{
	/* A user other than root can still set the group, so that its members keep their access. */
	const bool has_group =
		!fchown(fd, user, group) || (errno == EPERM && !fchown(fd, (uid_t)-1, group));

	return (!has_group || fchmod(fd, mode)) && errno != EPERM ? -errno : 0;
}

struct ownership {
	uid_t user; /* -1 keeps the writer's user; likewise for the group */
	gid_t group;
	mode_t mode;
};

static int write_durably(int directory, const char *name, const char *text, struct ownership owner)
{
	auto_close int fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int result;

	if (fd < 0)
		return -errno;
	result = file_write(fd, text, strlen(text));
	if (result)
		return result;
	result = file_set_owner(fd, owner.user, owner.group, owner.mode);
	if (result)
		return result;
	return fsync(fd) ? -errno : 0;
}

/*
 * Writes a temporary file (the draft) and renames it. Under a lock the draft has a fixed name, so
 * the next writer removes a draft that a killed process left.
 */
static int replace(const struct safe_path *place, const char *text, struct ownership owner,
		   bool is_locked)
{
	const struct path draft = path_of(".%.230s.%d.new", place->name, is_locked ? 0 : getpid());
	auto_close int dir = openat(place->dir, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int result;

	if (dir < 0)
		return -errno;
	unlinkat(dir, draft.text, 0);
	result = write_durably(dir, draft.text, text, owner);
	if (result)
		goto remove_draft;
	if (renameat(dir, draft.text, dir, place->name) || (fsync(dir) && errno != EINVAL)) {
		result = -errno;
		goto remove_draft;
	}
	return 0;

remove_draft:
	unlinkat(dir, draft.text, 0);
	return result;
}

struct put {
	const char *path, *text;
	mode_t mode;
	bool is_shared;
};

static int put_at(const struct put *put, const struct safe_path *place, struct error *error)
{
	struct ownership owner = { (uid_t)-1, (gid_t)-1, put->mode };
	struct stat status;
	int result;

	if (!fstatat(place->dir, place->name, &status, AT_SYMLINK_NOFOLLOW)) {
		if (!S_ISREG(status.st_mode))
			return error_set(error, -EINVAL, "not-a-plain-file",
					 "%s is not a plain file", put->path);
		if (put->is_shared && !safe_path_is_untrusted_file(place, &status))
			owner = (struct ownership){ status.st_uid, status.st_gid,
						    status.st_mode & 0777 };
	}
	result = replace(place, put->text, owner, !put->is_shared);
	if (result)
		return error_set(error, result, "cannot-write", "cannot write to %s: %s", put->path,
				 strerror(-result));
	return 0;
}

static int run_put(const void *context, GString *reply, struct error *error)
{
	const struct put *put = context;
	struct safe_path place;
	int result = safe_path_find(put->path, &place, error);

	(void)reply;
	if (result)
		return result;
	result = put_at(put, &place, error);
	close(place.dir);
	return result;
}

static int put_guarded(struct put put, struct error *error)
{
	return worker_run_guarded((struct file_work){ put.path, run_put, &put, 0 }, error);
}

int file_replace(const char *directory, const char *name, const char *text, struct error *error)
{
	const struct path path = path_of("%s/%s", directory, name);
	int result = safe_path_make_dir(directory, 0700, error);

	return result ? result : put_guarded((struct put){ path.text, text, 0600, false }, error);
}

int file_put(const char *path, const char *text, mode_t mode, struct error *error)
{
	return put_guarded((struct put){ path, text, mode, true }, error);
}
