// SPDX-License-Identifier: MIT
#include "sys/usage.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libmount.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sys/nvmet.h"
#include "sys/sysfs.h"
#include "sys/usage_scan.h"
#include "util/file.h"

#define CANNOT_TELL "cannot tell whether it is in use: "

struct usage_query {
	const struct drive *drive; /* NULL for a file */
	const char *path;
	unsigned int uses;
};

/* Only sources in /dev are examined, because any other may be on a file system that hangs. */
bool usage_read_node(const char *source, struct file_id *id)
{
	return source && g_str_has_prefix(source, "/dev/") && !file_id_read(AT_FDCWD, source, id) &&
	       S_ISBLK(id->type);
}

/* btrfs has made-up device numbers, and the root's source may be "/dev/root": try both. */
static void check_mount(struct usage_scan *scan, struct libmnt_fs *entry)
{
	struct file_id id = { S_IFBLK, mnt_fs_get_devno(entry), 0 };

	if (aliases_have(&scan->aliases, id) ||
	    (usage_read_node(mnt_fs_get_srcpath(entry), &id) && aliases_have(&scan->aliases, id)))
		usage_scan_report(scan, -EBUSY, "device-mounted", "it is mounted at %s",
				  mnt_fs_get_target(entry));
}

/*
 * Swap under a name that we cannot resolve is still protected: the kernel claims a swap device
 * exclusively, and refuses writes to a swap file.
 */
static void check_swap(struct usage_scan *scan, struct libmnt_fs *entry)
{
	const char *source = mnt_fs_get_srcpath(entry);
	struct file_id id;

	if (source && !file_id_read(AT_FDCWD, source, &id) && aliases_have(&scan->aliases, id))
		usage_scan_report(scan, -EBUSY, "device-is-swap", "it is in use as swap");
}

static void check_table(struct usage_scan *scan, const char *path,
			int (*parse)(struct libmnt_table *table, const char *path),
			void (*check)(struct usage_scan *scan, struct libmnt_fs *entry))
{
	struct libmnt_iter *each = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_table *table = mnt_new_table();
	struct libmnt_fs *entry;

	if (!each || !table || parse(table, path))
		usage_scan_report(scan, -EIO, "use-unknown", CANNOT_TELL "cannot read %s", path);
	else
		while (usage_scan_step(scan, "an entry of %s", path) &&
		       !mnt_table_next_fs(table, each, &entry))
			check(scan, entry);
	mnt_unref_table(table);
	mnt_free_iter(each);
}

/* Component `from_end` of a path; 0 is the last. */
static struct path component(const char *path, unsigned int from_end)
{
	struct path copy = path_of("%s", path);

	while (from_end--)
		*strrchr(copy.text, '/') = '\0';
	return path_of("%s", strrchr(copy.text, '/') + 1);
}

static int is_fatal(const char *path, int code)
{
	(void)path;
	return !sysfs_is_absent(-code);
}

static void check_matches(struct usage_scan *scan, const char *pattern,
			  void (*check)(struct usage_scan *scan, const char *path))
{
	glob_t found = { 0 };
	int result = glob(pattern, GLOB_BRACE, is_fatal, &found);

	if (result && result != GLOB_NOMATCH)
		usage_scan_report(scan, -EIO, "use-unknown", CANNOT_TELL "cannot list %s", pattern);
	for (size_t i = 0; i < found.gl_pathc && usage_scan_step(scan, "%s", found.gl_pathv[i]);
	     i++)
		check(scan, found.gl_pathv[i]);
	globfree(&found);
}

static void report_holder(struct usage_scan *scan, const char *link)
{
	usage_scan_report(scan, -EBUSY, "device-has-holder", "it is a member of %s",
			  component(link, 0).text);
}

/*
 * `dir` is a namespace's directory, or passthru/. nvmet shows only the path that it opened, which
 * may since have been removed.
 */
static void check_export(struct usage_scan *scan, const char *dir)
{
	const char *below = dir + strlen(NVMET_CONFIG "/subsystems/");
	const struct path nqn = path_of("%.*s", (int)strcspn(below, "/"), below);
	struct file_id id;
	struct path named;
	uint64_t is_enabled;
	int result = sysfs_read(AT_FDCWD, path_of("%s/device_path", dir).text, named.text,
				sizeof(named.text));

	if (!result) {
		usage_scan_step(scan, "%.100s, which %s exports,", named.text, nqn.text);
		result = named.text[0] == '/' ? file_id_read(AT_FDCWD, named.text, &id) : -ENOENT;
	}
	if (!result && aliases_have(&scan->aliases, id) &&
	    !(S_ISBLK(id.type) && id.device == scan->own_export))
		usage_scan_report(scan, -EBUSY, "device-exported", "it is exported in %s",
				  nqn.text);
	if (!result || !sysfs_exists(AT_FDCWD, dir) ||
	    (!sysfs_read_u64(AT_FDCWD, path_of("%s/enable", dir).text, &is_enabled) && !is_enabled))
		return;
	usage_scan_report(
		scan, -ENOLINK, "use-unknown",
		"cannot tell whether it is exported: %s serves '%.100s', which cannot be found (%s); restore that path, or disable %s",
		nqn.text, named.text, strerror(-result), below + strlen(nqn.text) + 1);
}

static void find_export(struct usage_scan *scan)
{
	if (sysfs_exists(AT_FDCWD, "/sys/module/nvmet") && !sysfs_exists(AT_FDCWD, NVMET_CONFIG))
		usage_scan_report(
			scan, -ENOLINK, "use-unknown",
			"cannot tell whether it is exported: nvmet is loaded, but configfs is not mounted on /sys/kernel/config");
	check_matches(scan, NVMET_CONFIG "/subsystems/{,.[!.],..?}*/{namespaces/*,passthru}",
		      check_export);
}

static void check_loop(struct usage_scan *scan, const char *dir)
{
	const struct path name = component(dir, 1);
	struct file_id id;
	int result;

	if (strings_contain(&scan->aliases.disks, name.text))
		return;
	result = file_id_behind_loop(name.text, &id);
	if (!result && aliases_have(&scan->aliases, id))
		usage_scan_report(scan, -EBUSY, "device-behind-loop", "it is behind %s", name.text);
	if (result && result != -ENXIO)
		usage_scan_report(scan, -ENOLINK, "use-unknown",
				  "cannot tell whether it is behind /dev/%s: %s", name.text,
				  strerror(-result));
}

static void probe_exclusively(struct usage_scan *scan, const char *disk)
{
	const struct path node = path_of("/dev/%s", disk);
	int fd;

	if (!usage_scan_step(scan, "%s", node.text))
		return;
	fd = open(node.text, O_RDONLY | O_EXCL | O_CLOEXEC);
	if (fd >= 0)
		close(fd);
	else if (errno == EBUSY)
		usage_scan_report(scan, -EBUSY, "device-in-use",
				  "the kernel says that it is in use, perhaps in a container");
	else
		usage_scan_report(scan, -EIO, "cannot-read", "cannot open %s: %s", node.text,
				  strerror(errno));
}

static void find_user(struct usage_scan *scan, const struct usage_query *query)
{
	const struct strings *disks = &scan->aliases.disks;
	unsigned int uses = query->uses;
	struct file_id own;

	if (uses & USED_BY_MOUNT && query->drive)
		check_table(scan, "/proc/self/mountinfo", mnt_table_parse_file, check_mount);
	/* A kernel without swap has no list. */
	if (uses & USED_BY_SWAP && !access("/proc/swaps", F_OK))
		check_table(scan, "/proc/swaps", mnt_table_parse_swaps, check_swap);
	for (size_t i = 0; uses & USED_BY_HOLDER && i < disks->count; i++)
		check_matches(
			scan,
			path_of("/sys/block/%s/{,%s*/}holders/*", disks->items[i], disks->items[i])
				.text,
			report_holder);
	if (!(uses & USED_BY_TARGET) && uses & USED_BY_TARGET_OF_ALIAS &&
	    usage_read_node(query->path, &own))
		scan->own_export = own.device;
	if (uses & (USED_BY_TARGET | USED_BY_TARGET_OF_ALIAS))
		find_export(scan);
	if (uses & USED_BY_LOOP)
		check_matches(scan, "/sys/block/loop*/loop", check_loop);
	scan->counts_readers = uses & USED_BY_READER;
	if (uses & USED_BY_WRITER)
		usage_find_writer(scan);
	for (size_t i = 0; uses & USED_EXCLUSIVELY && i < disks->count; i++)
		probe_exclusively(scan, disks->items[i]);
}

static void search(struct usage_scan *scan, const void *context)
{
	const struct usage_query *query = context;
	int result;

	usage_scan_step(scan, "%s", query->path);
	result = query->drive ? aliases_add_drive(&scan->aliases, query->drive)
			      : aliases_add_file(&scan->aliases, query->path);
	if (result)
		usage_scan_report(scan, -EIO, "cannot-read", "cannot access %s: %s", query->path,
				  strerror(-result));
	else
		find_user(scan, query);
	aliases_free(&scan->aliases);
}

int usage_of_drive(const struct drive *drive, unsigned int uses, struct error *error)
{
	return uses ? usage_scan_run(search, &(struct usage_query){ drive, drive->node, uses },
				     error)
		    : 0;
}

int usage_of_file(const char *path, unsigned int uses, struct error *error)
{
	return uses ? usage_scan_run(search, &(struct usage_query){ NULL, path, uses }, error) : 0;
}
