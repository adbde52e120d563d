// SPDX-License-Identifier: MIT
#include "util/safe_path.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "util/parse.h"
#include "util/text.h"
#include "util/worker.h"

#define MAX_LINKS 40 /* as in the kernel */
#define DIR_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)

/* Each step starts from a descriptor, so nobody can swap in a link after a check. */
struct walk {
	struct safe_path *place;
	char rest[PATH_MAX];
	unsigned int links;
	bool is_done, met_untrusted_link;
};

static bool is_trusted(uid_t user)
{
	const char *invoker = getenv("SUDO_UID");
	uint64_t number;

	return !user || user == geteuid() ||
	       (invoker && !parse_u64(invoker, &number) && number == user);
}

static int enter(struct safe_path *place, const char *name, int flags)
{
	int dir = openat(place->dir, name, DIR_FLAGS | flags);

	if (dir < 0)
		return -errno;
	if (place->dir >= 0)
		close(place->dir);
	place->dir = dir;
	return 0;
}

static int take_name(struct walk *walk)
{
	const char *name = walk->rest + strspn(walk->rest, "/");
	size_t length = strcspn(name, "/");

	if (length >= sizeof(walk->place->name))
		return -ENAMETOOLONG;
	text_copy(walk->place->name, length ? length + 1 : 2, length ? name : ".");
	memmove(walk->rest, name + length, strlen(name + length) + 1);
	return 0;
}

static int follow(struct walk *walk, int link)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(link, "", target, sizeof(target));
	size_t rest_size = strlen(walk->rest) + 1;

	if (length <= 0)
		return length ? -errno : -ENOENT;
	if (++walk->links > MAX_LINKS)
		return -ELOOP;
	if ((size_t)length + rest_size > sizeof(walk->rest))
		return -ENAMETOOLONG;
	memmove(walk->rest + length, walk->rest, rest_size);
	memcpy(walk->rest, target, (size_t)length);
	return target[0] == '/' ? enter(walk->place, "/", 0) : 0;
}

static int take_entry(struct walk *walk, int entry)
{
	struct safe_path *place = walk->place;
	struct statfs file_system;
	struct stat status;

	if (fstat(entry, &status) || fstatfs(entry, &file_system))
		return -errno;
	/* The links in /proc are the kernel's, and their text need not be a path. */
	if (S_ISLNK(status.st_mode) && file_system.f_type != PROC_SUPER_MAGIC) {
		walk->met_untrusted_link = !is_trusted(status.st_uid);
		return walk->met_untrusted_link ? -EPERM : follow(walk, entry);
	}
	if (walk->rest[0] && S_ISLNK(status.st_mode) && !strcmp(place->name, "self"))
		return enter(place, worker_command_self(), 0);
	if (walk->rest[0])
		return enter(place, place->name, S_ISLNK(status.st_mode) ? 0 : O_NOFOLLOW);
	place->is_descriptor = S_ISLNK(status.st_mode);
	walk->is_done = true;
	return 0;
}

static int step(struct walk *walk)
{
	int result = take_name(walk), entry;

	if (result)
		return result;
	entry = openat(walk->place->dir, walk->place->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (entry < 0) {
		walk->is_done = errno == ENOENT && !walk->rest[0];
		return walk->is_done ? 0 : -errno;
	}
	result = take_entry(walk, entry);
	close(entry);
	return result;
}

static int write_error(const char *path, int code, struct error *error)
{
	return error_set(error, code, "cannot-write", "cannot write to %s: %s", path,
			 strerror(-code));
}

static int walk_path(struct walk *walk, const char *path)
{
	int result;

	if (!path[0])
		return -ENOENT;
	if (strlen(path) >= sizeof(walk->rest))
		return -ENAMETOOLONG;
	text_copy(walk->rest, sizeof(walk->rest), path);
	result = enter(walk->place, path[0] == '/' ? "/" : ".", 0);
	while (!result && !walk->is_done)
		result = step(walk);
	return result;
}

int safe_path_find(const char *path, struct safe_path *place, struct error *error)
{
	struct walk walk = { .place = place };
	int result;

	*place = (struct safe_path){ .dir = AT_FDCWD };
	result = walk_path(&walk, path);
	if (!result)
		return 0;
	if (place->dir >= 0)
		close(place->dir);
	if (walk.met_untrusted_link)
		return error_set(
			error, result, "unsafe-link",
			"cannot write to %s: '%s' is another user's link; give the link's target instead",
			path, place->name);
	return write_error(path, result, error);
}

static int open_directly(const char *path, int flags, mode_t mode, struct error *error)
{
	struct safe_path place;
	int result = safe_path_find(path, &place, error);

	if (result)
		return result;
	result = openat(place.dir, place.name,
			flags | O_CLOEXEC | (place.is_descriptor ? 0 : O_NOFOLLOW), mode);
	if (result < 0)
		result = write_error(path, -errno, error);
	close(place.dir);
	return result;
}

struct new_entry {
	const char *path;
	mode_t mode;
};

static int create_file(const void *context, GString *reply, struct error *error)
{
	const struct new_entry *file = context;
	int fd = open_directly(file->path, O_WRONLY | O_CREAT | O_NONBLOCK, file->mode, error);

	(void)reply;
	return fd < 0 ? fd : close(fd);
}

int safe_path_open(const char *path, int flags, mode_t mode, struct error *error)
{
	const struct new_entry file = { path, mode };
	int result = 0;

	/* Only creating the file can hang, so a child does that first. */
	if ((flags & (O_CREAT | O_EXCL)) == O_CREAT)
		result = worker_run_guarded((struct file_work){ path, create_file, &file, 0 },
					    error);
	return result ? result : open_directly(path, flags, mode, error);
}

static int make_dir(const void *context, GString *reply, struct error *error)
{
	const struct new_entry *dir = context;
	const char *path = dir->path;
	char bare[PATH_MAX + 1];
	struct safe_path place;
	int result;

	(void)reply;
	text_copy(bare, sizeof(bare), path);
	for (size_t length = strlen(bare); length > 1 && bare[length - 1] == '/';)
		bare[--length] = '\0';
	result = safe_path_find(bare, &place, error);
	if (result)
		return result;
	if (mkdirat(place.dir, place.name, dir->mode) && errno != EEXIST)
		result = write_error(path, -errno, error);
	close(place.dir);
	return result;
}

int safe_path_make_dir(const char *path, mode_t mode, struct error *error)
{
	const struct new_entry dir = { path, mode };

	return worker_run_guarded((struct file_work){ path, make_dir, &dir, 0 }, error);
}

int safe_path_check_links(const char *path, struct error *error)
{
	struct safe_path place;
	struct error reason;
	int result = safe_path_find(path, &place, &reason);

	if (!result)
		close(place.dir);
	if (result != -EPERM)
		return 0;
	*error = reason;
	return result;
}

bool safe_path_is_untrusted_file(const struct safe_path *place, const struct stat *file)
{
	struct stat dir;

	return !is_trusted(file->st_uid) && !fstat(place->dir, &dir) && (dir.st_mode & S_IWOTH) &&
	       dir.st_uid != file->st_uid;
}

static bool is_open_to_others(const struct stat *status)
{
	bool is_sticky_dir = S_ISDIR(status->st_mode) && (status->st_mode & S_ISVTX);

	return (status->st_uid && status->st_uid != geteuid()) ||
	       ((status->st_mode & 022) && !is_sticky_dir);
}

int safe_path_check_private(const char *path, struct error *error)
{
	struct stat file, dir;
	struct safe_path place;
	int result = worker_await_file(path, error);

	if (result)
		return result;
	/* The code that reads the file reports any other error. */
	if (stat(path, &file))
		return errno == ENOENT ? -ENOENT : 0;
	result = safe_path_find(path, &place, error);
	if (result)
		return result;
	if (is_open_to_others(&file))
		result = error_set(
			error, -EPERM, "unsafe-permissions",
			"other users can change %s: check its contents, then make root its owner and set mode 600",
			path);
	else if (fstat(place.dir, &dir) || is_open_to_others(&dir))
		result = error_set(
			error, -EPERM, "unsafe-permissions",
			"other users can replace %s: check its contents, then make root the owner of its directory and set mode 700 on the directory",
			path);
	close(place.dir);
	return result;
}
