// SPDX-License-Identifier: MIT
#include "host/usage.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libmount.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/vector.h"
#include "host/nvmet.h"
#include "host/sysfs.h"

struct subject {
	const struct drive *drive; /* NULL for a file */
	struct stat file;
	const char *path; /* of a file, without links */
};

static bool is_subject(const struct subject *subject, const char *path)
{
	struct stat status;

	/* Nothing else is looked at, since it may lie on a file system that hangs. */
	if (!path || (subject->drive && !text_starts_with(path, "/dev/")) || stat(path, &status))
		return false;
	if (subject->drive)
		return S_ISBLK(status.st_mode) && drive_covers(subject->drive, status.st_rdev);
	return status.st_dev == subject->file.st_dev && status.st_ino == subject->file.st_ino;
}

/* btrfs has made-up device numbers, and the root's source may be "/dev/root": try both. */
static int find_in_table(const struct subject *subject, bool of_swap, struct error *error)
{
	const char *path = of_swap ? "/proc/swaps" : "/proc/self/mountinfo";
	struct libmnt_iter *each = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_table *table = mnt_new_table();
	struct libmnt_fs *entry;
	int result = 0;

	if (!each || !table ||
	    (of_swap ? mnt_table_parse_swaps(table, path) : mnt_table_parse_file(table, path)))
		result = error_set(error, -EIO, "cannot read %s", path);
	while (!result && !mnt_table_next_fs(table, each, &entry)) {
		if (of_swap && is_subject(subject, mnt_fs_get_srcpath(entry)))
			result = error_set(error, -EBUSY, "it is in use as swap");
		else if (!of_swap && (drive_covers(subject->drive, mnt_fs_get_devno(entry)) ||
				      is_subject(subject, mnt_fs_get_srcpath(entry))))
			result = error_set(error, -EBUSY, "it is mounted at %s",
					   mnt_fs_get_target(entry));
	}
	mnt_unref_table(table);
	mnt_free_iter(each);
	return result;
}

static int find_mount(const struct subject *subject, struct error *error)
{
	return subject->drive ? find_in_table(subject, false, error) : 0;
}

static int find_swap(const struct subject *subject, struct error *error)
{
	/* A kernel without swap has no list. */
	return access("/proc/swaps", F_OK) ? 0 : find_in_table(subject, true, error);
}

/* Component `from_end` of a path; 0 is the last. */
static struct path component(const char *path, unsigned int from_end)
{
	struct path copy = path_of("%s", path);

	while (from_end--)
		*strrchr(copy.text, '/') = '\0';
	return path_of("%s", strrchr(copy.text, '/') + 1);
}

static const struct listing {
	enum usage use;
	unsigned int user; /* the component that names it */
	const char *pattern, *words;
} listings[] = {
	{ USED_BY_TARGET, 3, NVMET_CONFIG "/subsystems/*/namespaces/*/device_path",
	  "it is exported in" },
	{ USED_BY_TARGET, 2, NVMET_CONFIG "/subsystems/*/passthru/device_path",
	  "it is exported in" },
	{ USED_BY_LOOP, 2, "/sys/block/loop*/loop/backing_file", "it is behind" },
	{ USED_BY_WRITER, 2, "/proc/[0-9]*/fd/*", "it is open for writing in process" },
};

/* A descriptor's link has the permissions that it was opened with. */
static bool is_writing(const struct subject *subject, const char *link)
{
	char target[PATH_MAX] = "";
	struct stat status;

	if (readlink(link, target, sizeof(target) - 1) < 0 ||
	    (subject->path && strcmp(target, subject->path) != 0))
		return false;
	return is_subject(subject, target) && !lstat(link, &status) && status.st_mode & S_IWUSR;
}

/* The target can pass a whole controller through, such as /dev/nvme0. */
static bool is_controller(const struct subject *subject, const char *node)
{
	char name[DISK_NAME_SIZE], own[DISK_NAME_SIZE];

	if (!subject->drive || sscanf(node, "/dev/%31[a-z0-9]", name) != 1 ||
	    !sysfs_exists(AT_FDCWD, path_of("/sys/class/nvme/%s", name).text))
		return false;
	sysfs_link_part(AT_FDCWD, path_of("/sys/block/%s/device", subject->drive->name).text, 0,
			own, sizeof(own));
	return !strcmp(own, name) ||
	       sysfs_exists(AT_FDCWD,
			    path_of("/sys/block/%s/device/%s", subject->drive->name, name).text);
}

static bool is_named_in(const struct subject *subject, const char *file)
{
	struct path named, real;

	return !sysfs_read(AT_FDCWD, file, named.text, sizeof(named.text)) &&
	       named.text[0] == '/' && realpath(named.text, real.text) &&
	       (is_subject(subject, real.text) || is_controller(subject, real.text));
}

static int find_listed(const struct subject *subject, const struct listing *listing,
		       struct error *error)
{
	glob_t found = { 0 };
	int result = glob(listing->pattern, GLOB_NOSORT, NULL, &found) == GLOB_NOSPACE
			     ? error_no_memory(error)
			     : 0;

	for (size_t i = 0; i < found.gl_pathc && !result; i++) {
		const char *path = found.gl_pathv[i];

		if (listing->use == USED_BY_WRITER ? is_writing(subject, path)
						   : is_named_in(subject, path))
			result = error_set(error, -EBUSY, "%s %s", listing->words,
					   component(path, listing->user).text);
	}
	globfree(&found);
	return result;
}

static int find_holder(const struct drive *drive, struct error *error)
{
	glob_t found = { 0 };
	int result = 0;

	glob(path_of("/sys/block/%s/{,%s*/}holders/*", drive->name, drive->name).text, GLOB_BRACE,
	     NULL, &found);
	if (found.gl_pathc)
		result = error_set(error, -EBUSY, "it is a member of %s",
				   component(found.gl_pathv[0], 0).text);
	globfree(&found);
	return result;
}

static int probe_exclusively(const struct drive *drive, struct error *error)
{
	int fd = open(drive->node, O_RDONLY | O_EXCL | O_CLOEXEC);

	if (fd >= 0)
		return close(fd);
	if (errno == EBUSY)
		return error_set(error, -EBUSY,
				 "the kernel says that it is in use, perhaps in a container");
	return error_set(error, -errno, "cannot open %s: %s", drive->node, strerror(errno));
}

static int find_user(const struct subject *subject, unsigned int uses, struct error *error)
{
	int result = uses & USED_BY_MOUNT ? find_mount(subject, error) : 0;

	if (!result && uses & USED_BY_SWAP)
		result = find_swap(subject, error);
	if (!result && uses & USED_BY_HOLDER && subject->drive)
		result = find_holder(subject->drive, error);
	for (size_t i = 0; i < ARRAY_SIZE(listings) && !result; i++)
		if (uses & listings[i].use)
			result = find_listed(subject, &listings[i], error);
	if (!result && uses & USED_EXCLUSIVELY && subject->drive)
		result = probe_exclusively(subject->drive, error);
	return result;
}

int usage_of_drive(const struct drive *drive, unsigned int uses, struct error *error)
{
	return find_user(&(struct subject){ .drive = drive }, uses, error);
}

static bool is_meant(const struct drive *drive, const struct strings *names,
		     struct libmnt_cache *tags, struct libmnt_fs *entry)
{
	const char *tag, *value;

	if (mnt_fs_get_tag(entry, &tag, &value))
		return is_subject(&(struct subject){ .drive = drive }, mnt_fs_get_srcpath(entry));
	for (size_t i = 0; i < names->count; i++) {
		const struct path node = path_of("/dev/%s", names->items[i]);

		mnt_cache_read_tags(tags, node.text);
		if (mnt_cache_device_has_tag(tags, node.text, tag, value))
			return true;
	}
	return false;
}

int usage_at_boot(const struct drive *drive, struct error *error)
{
	struct libmnt_table *table = mnt_new_table_from_file("/etc/fstab");
	struct libmnt_iter *each = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_cache *tags = mnt_new_cache();
	struct libmnt_fs *entry;
	struct strings names;
	int result = drive_list_partitions(drive, &names) || strings_add(&names, drive->name) ||
				     !each || !tags
			     ? error_no_memory(error)
			     : 0;

	while (table && !result && !mnt_table_next_fs(table, each, &entry))
		if (mnt_fs_get_option(entry, "noauto", NULL, NULL) &&
		    is_meant(drive, &names, tags, entry))
			result = error_set(error, -EBUSY, "/etc/fstab would mount it at %s",
					   mnt_fs_get_target(entry));
	strings_free(&names);
	mnt_unref_cache(tags);
	mnt_unref_table(table);
	mnt_free_iter(each);
	return result;
}

int usage_of_file(const char *path, unsigned int uses, struct error *error)
{
	struct path real;
	struct subject subject = { .path = real.text };

	if (!realpath(path, real.text) || stat(real.text, &subject.file))
		return error_set(error, -errno, "cannot look at %s: %s", path, strerror(errno));
	return find_user(&subject, uses, error);
}
