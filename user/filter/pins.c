// SPDX-License-Identifier: MIT
#include "filter/pins.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "bpf/filter.h"
#include "filter/program.h"
#include "sys/access.h"
#include "sys/sysfs.h"
#include "util/clock.h"
#include "util/parse.h"
#include "util/safe_path.h"
#include "util/text.h"

#define PIN_FORMAT "format"
#define LOCK_TIMEOUT_S 60
#define LOCK_POLL_US 5000
#define MAX_DIR_LENGTH 1024

struct pin_path {
	char text[PATH_MAX];
};

static struct pin_path pin_path_of(const struct pins *pins, const char *name)
{
	struct pin_path path = { "" };

	text_append(path.text, sizeof(path.text), "%s/%s", pins->path, name);
	return path;
}

struct pin_name pin_name(const char *kind, uint64_t number)
{
	struct pin_name name = { "" };

	text_append(name.text, sizeof(name.text), "%s%" PRIu64, kind, number);
	return name;
}

static int refuse_other_file_system(const char *path, struct error *error)
{
	return error_set(
		error, -ENOTSUP, "no-bpf-filesystem",
		"%s is not on a BPF file system: run 'mount -t bpf bpf /sys/fs/bpf', or name another directory with --pin-dir",
		path);
}

int pins_check_bpffs(const char *path, struct error *error)
{
	struct statfs file_system;
	char parent[PATH_MAX];

	text_copy(parent, sizeof(parent), path);
	if (!sysfs_exists(AT_FDCWD, path) && statfs(dirname(parent), &file_system) == 0 &&
	    file_system.f_type != BPF_FS_MAGIC)
		return refuse_other_file_system(path, error);
	return 0;
}

static int make_dir(const char *path, struct error *error)
{
	int result = pins_check_bpffs(path, error);

	if (result)
		return result;
	if (mkdir(path, 0700) && errno != EEXIST)
		return error_set(
			error, -errno, "cannot-write",
			"cannot create %s: %s; its parent must exist, and bpffs allows no '.' in a name",
			path, strerror(errno));
	return 0;
}

/* Anyone may make a directory in /sys/fs/bpf, and so could have made ours first. */
static int check_dir(const struct pins *pins, struct error *error)
{
	struct statfs file_system;
	struct stat status;

	if (fstatfs(pins->dir, &file_system) || file_system.f_type != BPF_FS_MAGIC)
		return refuse_other_file_system(pins->path, error);
	if (fstat(pins->dir, &status) || (status.st_uid && status.st_uid != geteuid()) ||
	    status.st_mode & 077)
		return error_set(
			error, -EPERM, "unsafe-permissions",
			"%s is accessible to other users: the filter needs a directory of its own, owned by root with mode 700",
			pins->path);
	return 0;
}

/* -EAGAIN: try again from the start. */
static int try_lock(struct pins *pins, enum pins_use use, struct error *error)
{
	struct stat locked, named;
	int result = safe_path_check_links(pins->path, error);

	if (result)
		return result;
	if (use == PINS_CREATE) {
		result = make_dir(pins->path, error);
		if (result)
			return result;
	}
	pins->dir = open(pins->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (pins->dir < 0 && errno == ENOENT)
		return use == PINS_CREATE ? -EAGAIN : 0;
	if (pins->dir < 0 && errno == EACCES)
		return pins_error(pins, -EACCES, "", error);
	if (pins->dir < 0)
		return error_set(error, -errno, "cannot-read", "cannot open %s: %s", pins->path,
				 strerror(errno));
	result = check_dir(pins, error);
	if (result)
		return result;
	/* The last holder of the lock may have removed the directory. */
	if (flock(pins->dir, (use < PINS_CHANGE ? LOCK_SH : LOCK_EX) | LOCK_NB) ||
	    fstat(pins->dir, &locked) || stat(pins->path, &named) || locked.st_ino != named.st_ino)
		return -EAGAIN;
	return 0;
}

static int check_format(const struct pins *pins, struct error *error)
{
	uint64_t format;
	g_autofree char *text = NULL;
	int result = pins_get_text(pins, PIN_FORMAT, &text);

	if (result)
		return result == -ENOENT ? 0 : pins_error(pins, result, PIN_FORMAT, error);
	if (parse_u64(text, &format) || format != FILTER_PIN_FORMAT)
		return error_set(
			error, -EPROTO, "unknown-version",
			"the filter in %s has format %.16s, but this release reads only format %d; the filter is left running: use the release that attached it",
			pins->path, text, FILTER_PIN_FORMAT);
	return 0;
}

int pins_open(struct pins *pins, const char *path, enum pins_use use, struct error *error)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + LOCK_TIMEOUT_S * NS_PER_S;
	int result;

	*pins = (struct pins){ path, -1 };
	if (strlen(path) > MAX_DIR_LENGTH)
		return error_set(error, -ENAMETOOLONG, "bad-value", "--pin-dir is too long");
	while ((result = try_lock(pins, use, error)) == -EAGAIN) {
		pins_close(pins);
		if (use == PINS_READ_NOW)
			return error_set(error, -EBUSY, "locked",
					 "a filter command holds the lock on %s", path);
		if (clock_ns(CLOCK_MONOTONIC) > deadline)
			return error_set(
				error, -EBUSY, "locked",
				"another filter command has held the lock on %s for %d s: stop that command (lslocks shows it), or try again",
				path, LOCK_TIMEOUT_S);
		usleep(LOCK_POLL_US);
	}
	if (!result && pins->dir >= 0)
		result = check_format(pins, error);
	if (result)
		pins_close(pins);
	return result;
}

void pins_close(struct pins *pins)
{
	if (pins->dir >= 0)
		close(pins->dir);
	pins->dir = -1;
}

int pins_get(const struct pins *pins, const char *name)
{
	return pins->dir < 0 ? -ENOENT : bpf_obj_get(pin_path_of(pins, name).text);
}

int pins_put(const struct pins *pins, const char *name, int fd, struct error *error)
{
	int result = bpf_obj_pin(fd, pin_path_of(pins, name).text);

	if (result)
		error_set(error, result, "cannot-write", "cannot pin %s/%s: %s", pins->path, name,
			  strerror(-result));
	return result;
}

void pins_remove(const struct pins *pins, const char *name)
{
	unlinkat(pins->dir, name, 0);
}

static int read_text(int map, char **text)
{
	struct bpf_map_info info = { 0 };
	__u32 size = sizeof(info), zero = 0;
	g_autofree char *value = NULL;
	int result = bpf_obj_get_info_by_fd(map, &info, &size);

	if (result)
		return result;
	if (info.type != BPF_MAP_TYPE_ARRAY || info.key_size != sizeof(zero))
		return -EINVAL;
	value = g_malloc0((size_t)info.value_size + 1);
	result = bpf_map_lookup_elem(map, &zero, value);
	if (result)
		return result;
	*text = g_steal_pointer(&value);
	return 0;
}

int pins_get_text(const struct pins *pins, const char *name, char **text)
{
	int map = pins_get(pins, name), result;

	*text = NULL;
	if (map < 0)
		return map;
	result = read_text(map, text);
	close(map);
	return result;
}

int pins_put_text(const struct pins *pins, const char *name, const char *text, struct error *error)
{
	__u32 zero = 0;
	int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, "filter_text", sizeof(zero),
				 (__u32)strlen(text), 1, NULL);
	int result;

	if (map < 0)
		return program_error(map, "create a BPF map", error);
	result = bpf_map_update_elem(map, &zero, text, BPF_ANY);
	if (result)
		program_error(result, "create a BPF map", error);
	else
		result = pins_put(pins, name, map, error);
	close(map);
	return result;
}

void pins_remove_except(const struct pins *pins, const char *kind, uint64_t kept,
			uint64_t also_kept)
{
	struct strings names;

	sysfs_list(pins->dir, ".", &names);
	for (size_t i = 0; i < names.count; i++) {
		uint64_t number;

		if (g_str_has_prefix(names.items[i], kind) &&
		    !parse_u64(names.items[i] + strlen(kind), &number) && number != kept &&
		    number != also_kept)
			pins_remove(pins, names.items[i]);
	}
	strings_free(&names);
}

bool pins_are_ours(const struct pins *pins)
{
	return pins->dir >= 0 && sysfs_exists(pins->dir, PIN_FORMAT);
}

static void remove_all(const struct pins *pins)
{
	if (!pins_are_ours(pins))
		return;
	pins_remove_except(pins, PIN_LINK, 0, 0);
	pins_remove_except(pins, PIN_PROGRAM, 0, 0);
	pins_remove_except(pins, PIN_POLICY, 0, 0);
	for (enum filter_map map = 0; map < FILTER_MAPS; map++)
		pins_remove(pins, filter_map_names[map]);
	unlinkat(pins->dir, PIN_WATCHER, AT_REMOVEDIR);
	pins_remove(pins, PIN_FORMAT);
}

/*
 * An older release's detach removes `format`, and leaves the maps that it does not know:
 * MAP_UNLISTED and those opened after it. With anything else in it, the directory may be another
 * tool's.
 */
static void remove_left_maps(const struct pins *pins)
{
	struct strings names;
	size_t left = 0;

	sysfs_list(pins->dir, ".", &names);
	for (enum filter_map map = MAP_UNLISTED; map < MAPS_OPENED; map++)
		left += strings_contain(&names, filter_map_names[map]);
	for (size_t i = 0; left == names.count && i < names.count; i++)
		pins_remove(pins, names.items[i]);
	strings_free(&names);
}

int pins_reset(const struct pins *pins, struct error *error)
{
	remove_all(pins);
	remove_left_maps(pins);
	for (enum filter_map map = 0; map < FILTER_MAPS; map++)
		if (sysfs_exists(pins->dir, filter_map_names[map]))
			return error_set(
				error, -EEXIST, "directory-in-use",
				"%s holds another tool's pins: name a new directory with --pin-dir",
				pins->path);
	return pins_put_text(pins, PIN_FORMAT, pin_name("", FILTER_PIN_FORMAT).text, error);
}

void pins_destroy(const struct pins *pins)
{
	if (pins->dir < 0)
		return;
	remove_all(pins);
	rmdir(pins->path);
}

int pins_error(const struct pins *pins, int code, const char *name, struct error *error)
{
	const char *remedy = "";

	if (code == -ENOENT || code == -EINVAL)
		remedy = "; if it was removed, detach every interface and attach again";
	else if (code == -EACCES)
		remedy = "; the pins belong to root: run it as root, or add CAP_DAC_OVERRIDE";
	else if (code == -EPERM && !access_has(CAP_SYS_ADMIN))
		remedy = "; run it as root, or add CAP_SYS_ADMIN";
	else if (code == -EPERM)
		remedy =
			"; run it as the node's root, where no seccomp or security policy forbids BPF";
	else if (code == -EROFS)
		remedy = "; in a container, mount the node's /sys/fs/bpf writable";
	return error_set(error, code, "damaged-state", "cannot read %s/%s: %s%s", pins->path, name,
			 strerror(-code), remedy);
}
