// SPDX-License-Identifier: MIT
#include "plan/attribute.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "sys/disk.h"
#include "sys/sysfs.h"
#include "trace/drain.h"
#include "util/blocking_call.h"
#include "util/clock.h"
#include "util/file.h"

#define DISKS "/sys/block/"
#define CONFIGFS "/sys/kernel/config/"
/* A healthy change takes a few RCU grace periods, and may load a module. */
#define LIMIT_S 10

/* Returns the part after the disk's directory, or NULL if the path is not below queue/. */
static const char *split_queue_path(const char *path, char disk[DISK_NAME_SIZE])
{
	const char *name, *end;

	if (!g_str_has_prefix(path, DISKS))
		return NULL;
	name = path + strlen(DISKS);
	end = strchrnul(name, '/');
	if (!g_str_has_prefix(end, "/queue/"))
		return NULL;
	text_copy(disk, DISK_NAME_SIZE, path_of("%.*s", (int)(end - name), name).text);
	return end + 1;
}

bool attribute_freezes_queue(const char *path)
{
	char disk[DISK_NAME_SIZE];

	return split_queue_path(path, disk);
}

bool attribute_is_in_configfs(const char *path)
{
	return g_str_has_prefix(path, CONFIGFS);
}

int attribute_read(const char *path, char *value, size_t size)
{
	static struct guard guard; /* its child process ends when we do */
	struct guarded guarded = { .guard = &guard };
	char disk[DISK_NAME_SIZE];
	const char *setting = split_queue_path(path, disk);
	int result;

	if (!setting)
		return sysfs_read(AT_FDCWD, path, value, size);
	value[0] = '\0';
	guarded.directory = open(path_of(DISKS "%s", disk).text, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (guarded.directory < 0)
		return -errno;
	sysfs_read_u64(guarded.directory, "diskseq", &guarded.diskseq);
	guard_reap_helpers(&guard);
	result = guard_read(&guarded, setting, value, size);
	close(guarded.directory);
	return result;
}

struct change {
	const char *path;
	const char *value; /* NULL for a removal */
	bool is_dir;
};

static int make_change(const void *argument, void *reply)
{
	const struct change *change = argument;
	struct path line;
	int fd, result;

	(void)reply;
	if (!change->value)
		return (change->is_dir ? rmdir : unlink)(change->path) && errno != ENOENT ? -errno
											  : 0;
	line = path_of("%s\n", change->value);
	fd = open(change->path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	result = file_write(fd, line.text, strlen(line.text));
	close(fd);
	return result;
}

/* nvmet, md and the initiator wait for the I/O of whatever is stopped or removed. */
static bool waits_for_io(const struct change *change)
{
	return attribute_freezes_queue(change->path) ||
	       g_str_has_suffix(change->path, "/md/sync_action") ||
	       g_str_has_suffix(change->path, "/delete_controller") ||
	       (attribute_is_in_configfs(change->path) &&
		(!change->value || g_str_has_suffix(change->path, "/enable")));
}

static int apply(const struct change *change, const char *verb, struct error *error)
{
	const struct blocking_call call = { make_change, change, .limit_ns = LIMIT_S * NS_PER_S };
	int result = waits_for_io(change) ? blocking_call_run(&call) : make_change(change, NULL);

	if (result == -EINPROGRESS)
		return error_set(
			error, result, "io-hung",
			"the kernel has blocked for %d seconds on the change of %s, and will finish it once the I/O in flight has ended; run 'nvmescope diagnose' to find the hung drive",
			LIMIT_S, change->path);
	return result ? error_set(error, result, "cannot-change-setting", "cannot %s %s: %s", verb,
				  change->path, strerror(-result))
		      : 0;
}

int attribute_write(const char *path, const char *value, bool is_secret, struct error *error)
{
	char disk[DISK_NAME_SIZE];
	struct error why;
	int result = split_queue_path(path, disk) ? drain_check(disk, &why) : 0;

	if (result)
		return error_set(error, result, why.id,
				 "%s, so its queue settings were not changed", why.text);
	return apply(&(struct change){ .path = path, .value = value },
		     path_of("write '%.256s' to", is_secret ? "..." : value).text, error);
}

int entry_remove(const char *path, bool is_dir, struct error *error)
{
	return apply(&(struct change){ .path = path, .is_dir = is_dir }, "remove", error);
}
