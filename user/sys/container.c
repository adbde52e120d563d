// SPDX-License-Identifier: MIT
#include "sys/container.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <glob.h>
#include <libmount.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#include "sys/access.h"
#include "sys/nvmet.h"
#include "sys/sysfs.h"
#include "util/paths.h"

#define OWN_MOUNTS "/proc/self/mountinfo"
#define POD_LOGS "/var/log/pods"
#define CONTAINER_LOGS "/var/log/containers"

typedef struct libmnt_table mount_table;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mount_table, mnt_unref_table)

static struct {
	struct path root; /* empty for "/" */
	bool is_root_given, is_inside;
	bool hides_processes, hides_network, hides_hostname, hides_state, hides_pods;
} container;

const char *host_root(void)
{
	return container.root.text[0] ? container.root.text : "/";
}

bool host_root_is_given(void)
{
	return container.is_root_given;
}

struct path host_path(const char *path)
{
	return path_of("%s%s", container.root.text, path);
}

static struct libmnt_table *read_mounts_of_init(void)
{
	return mnt_new_table_from_file(host_path("/proc/1/mountinfo").text);
}

struct libmnt_table *host_mounts(void)
{
	if (!container.is_inside)
		return mnt_new_table_from_file(OWN_MOUNTS);
	return container.hides_processes ? NULL : read_mounts_of_init();
}

bool host_lists_all_processes(void)
{
	return access_lists_all_processes(host_path("/proc").text);
}

/* The path need not exist. */
static struct libmnt_fs *find_mount_of(struct libmnt_table *table, const char *path)
{
	g_autofree char *real = realpath(path, NULL);
	g_autofree char *dir = g_canonicalize_filename(real ? real : path, NULL);
	struct libmnt_fs *mount;

	while (!(mount = mnt_table_find_target(table, dir[0] ? dir : "/", MNT_ITER_BACKWARD)) &&
	       dir[0])
		*strrchr(dir, '/') = '\0';
	return mount;
}

static bool show_the_same(struct libmnt_fs *a, struct libmnt_fs *b)
{
	return a && b && mnt_fs_get_devno(a) == mnt_fs_get_devno(b) &&
	       !g_strcmp0(mnt_fs_get_root(a), mnt_fs_get_root(b));
}

/* A mount namespace alone, such as a sandboxed service has, does not make a container. */
static bool has_own_root(void)
{
	g_autoptr(mount_table) own = mnt_new_table_from_file(OWN_MOUNTS);
	g_autoptr(mount_table) node = read_mounts_of_init();

	return own && node && !show_the_same(find_mount_of(own, "/"), find_mount_of(node, "/"));
}

/* The node has the container's root among its mounts too, but not a tmpfs that was made inside. */
bool container_owns(const char *path)
{
	g_autoptr(mount_table) own = NULL;
	g_autoptr(mount_table) node = NULL;
	struct libmnt_fs *mount;

	if (!container.is_inside)
		return false;
	own = mnt_new_table_from_file(OWN_MOUNTS);
	node = host_mounts();
	mount = own ? find_mount_of(own, path) : NULL;
	if (!mount || mount == find_mount_of(own, "/"))
		return true;
	return node && !mnt_table_find_devno(node, mnt_fs_get_devno(mount), MNT_ITER_FORWARD);
}

static bool is_mounted(const char *path, long magic)
{
	struct statfs file_system;

	return !statfs(path, &file_system) && file_system.f_type == magic;
}

static int check_mounted(const char *path, long magic, struct error *error)
{
	if (!is_mounted(host_path(path).text, magic))
		return error_set(error, -ENOENT, "bad-host-root",
				 "--host-root: mount the node's %s on %s", path,
				 host_path(path).text);
	/* libbpf looks for the kernel's BTF and CPUs there, and a process for its own children. */
	if (!is_mounted(path, magic))
		return error_set(error, -ENOENT, "bad-host-root",
				 "--host-root: the container also needs a %s of its own", path);
	return 0;
}

static int take_root(const char *root, struct error *error)
{
	g_autofree char *real = realpath(root, NULL);
	int result;

	if (!real)
		return error_set(error, -errno, "bad-host-root", "--host-root: cannot open %s: %s",
				 root, strerror(errno));
	container.root = path_of("%s", strcmp(real, "/") ? real : "");
	container.is_root_given = container.root.text[0];
	result = check_mounted("/sys", SYSFS_MAGIC, error);
	return result ? result : check_mounted("/proc", PROC_SUPER_MAGIC, error);
}

/* Without a host root the node's cgroups may be hidden too, so it is not known. */
static bool may_have_pods(void)
{
	glob_t found = { 0 };
	const bool has_some =
		!glob(host_path("/sys/fs/cgroup/{,*/}*kubepods*").text, GLOB_BRACE, NULL, &found);

	globfree(&found);
	return has_some || !container.is_root_given;
}

int container_examine(const char *root, struct error *error)
{
	const int result = root ? take_root(root, error) : 0;

	if (result)
		return result;
	container.is_inside =
		container.is_root_given || access_is_in_namespace(NAMESPACE_PID) || has_own_root();
	if (!container.is_inside)
		return 0;
	container.hides_processes = !host_lists_all_processes();
	container.hides_network = !access_has_node_network();
	container.hides_hostname = access_is_in_namespace(NAMESPACE_UTS);
	container.hides_state = container_owns(host_path(DEFAULT_STATE_DIR).text);
	container.hides_pods = may_have_pods() && (container_owns(host_path(POD_LOGS).text) ||
						   container_owns(host_path(CONTAINER_LOGS).text));
	return 0;
}

bool container_hides_processes(void)
{
	return container.hides_processes;
}

bool container_hides_network(void)
{
	return container.hides_network;
}

bool container_hides_hostname(void)
{
	return container.hides_hostname;
}

bool container_hides_target(void)
{
	return container.is_inside && sysfs_exists(AT_FDCWD, "/sys/module/nvmet") &&
	       !sysfs_exists(AT_FDCWD, host_path(NVMET_CONFIG).text);
}

bool container_hides_state(const char *dir)
{
	return container.hides_state && !strcmp(dir, host_path(DEFAULT_STATE_DIR).text);
}

void container_describe(struct strings *warnings)
{
	if (container.hides_processes)
		strings_add_unique(
			warnings,
			"container: blocked threads are not looked for, and a file system is named by its device, because the node's processes are hidden; mount its /proc below --host-root");
	if (container.hides_network)
		strings_add_unique(
			warnings,
			"container: the filter and the NVMe target's connection storms are not examined, because this is not the node's network; use the node's network namespace");
	if (container.hides_pods)
		strings_add_unique(
			warnings,
			"container: pods or their containers are shown by id instead of name; mount the node's " POD_LOGS
			" and " CONTAINER_LOGS " below --host-root");
	if (container_hides_target())
		strings_add_unique(
			warnings,
			"container: the NVMe target's ports and connections are not examined; mount the node's /sys, with /sys/kernel/config, below --host-root");
}
