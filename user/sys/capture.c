// SPDX-License-Identifier: MIT
#include "sys/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sys/sysfs.h"
#include "sys/wear.h"
#include "util/array_size.h"
#include "util/file.h"
#include "util/safe_path.h"

#define VERSION_FILE "nvmescope-capture"
#define FINISHED "version 1"
#define MAX_LINKS 32

#define LINK_FILES "{current,max}_link_{speed,width}"
#define PCI_FILES "{numa_node,local_cpulist,irq,msi_irqs/*," LINK_FILES ",../" LINK_FILES "}"
#define CONTROLLER_FILES "{model,serial,firmware_rev,rev,wwid,transport,state,numa_node,iopolicy}"

/* The files are listed one by one, because reading some others has side effects or sends the drive
 * a command. */
static const char *const patterns[] = {
	"/proc/{interrupts,mdstat,sys/kernel/{hostname,osrelease},irq/*/effective_affinity_list}",
	"/sys/kernel/{irq/*/actions,mm/hugepages/*/{nr,free}_hugepages}",
	"/sys/{bus/pci/slots/*/address,devices/system/node/node*/cpulist,fs/xfs/*}",
	"/sys/block/*/mq/*/cpu[0-9]*",
	"/sys/class/net/*/{operstate,mtu,speed,device,device/" PCI_FILES ",device/../" PCI_FILES
	"}",
	"/sys/block/*/{dev,diskseq,size,hidden,wwid,ana_state,slaves/*,slaves/*/partition,dm/uuid}",
	"/sys/block/*/*[0-9]/{partition,size}",
	"/sys/block/*/device{,/" CONTROLLER_FILES ",/vpd_pg80,/enclosure_device:*,/../msi_irqs/*}",
	"/sys/block/nvme*/device/{device/" PCI_FILES ",nvme*/transport}",
	"/sys/block/*/md/{array_state,level,layout,uuid,metadata_version,chunk_size,raid_disks,degraded}",
	"/sys/block/*/md/{component_size,sync_max,bitmap/backlog}",
	"/sys/block/*/md/{sync_{action,completed,speed,speed_min},resync_start,mismatch_cnt,consistency_policy}",
	"/sys/block/*/md/dev-*/{state,slot,offset,bad_blocks,block,block/partition}",
};

/* Below a disk's directory. These can block on a hung drive. */
#define GUARDED_FILES \
	"{queue/{scheduler,iostats,rotational,zoned,nr_requests,io_poll},mq/*/{cpu_list,nr_tags},device/{,nvme*/}address}"

struct capture {
	int dir;
	struct guarded *disk; /* NULL unless the files can block */
	int result;	      /* the first failure to write; what cannot be read is left out */
};

static void note(struct capture *capture, int result)
{
	if (!capture->result && result != -EEXIST)
		capture->result = result;
}

static void write_file(struct capture *capture, const char *path, const void *bytes, size_t size)
{
	int fd = openat(capture->dir, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	note(capture, fd < 0 ? -errno : file_write(fd, bytes, size));
	if (fd >= 0 && close(fd))
		note(capture, -errno);
}

static void make_dir(struct capture *capture, const char *path)
{
	note(capture, mkdirat(capture->dir, path, 0700) ? -errno : 0);
}

static void copy_guarded(struct capture *capture, char *real)
{
	char value[SYSFS_VALUE_SIZE], *slash = strrchr(real, '/');

	*slash = '\0';
	capture->disk->directory = open(real, O_PATH | O_DIRECTORY | O_CLOEXEC);
	*slash = '/';
	if (capture->disk->directory < 0)
		return;
	if (!guard_read(capture->disk, slash + 1, value, sizeof(value)))
		write_file(capture, real + 1, value, strlen(value));
	close(capture->disk->directory);
}

static void copy_file(struct capture *capture, const char *real)
{
	int fd = open(real, O_RDONLY | O_CLOEXEC);
	g_autoptr(GString) all = g_string_new(NULL);
	char part[SYSFS_VALUE_SIZE];
	ssize_t count = -1;

	while (fd >= 0 && (count = read(fd, part, sizeof(part))) > 0)
		g_string_append_len(all, part, count);
	if (fd >= 0)
		close(fd);
	if (!count)
		write_file(capture, real + 1, all->str, all->len);
}

/* Copies the link at `real`, and puts its target in front of what is left of the path. */
static bool follow(struct capture *capture, const char *real, char *path, const char *rest)
{
	char target[PATH_MAX];
	ssize_t length = readlink(real, target, sizeof(target) - 1);

	if (length <= 0 || target[0] == '/')
		return false;
	target[length] = '\0';
	note(capture, symlinkat(target, capture->dir, real + 1) ? -errno : 0);
	text_append(target, sizeof(target), "/%s", rest ? rest : "");
	text_copy(path, PATH_MAX, target);
	return true;
}

static void go_up(char *real)
{
	if (real[0])
		*strrchr(real, '/') = '\0';
}

/* Also copies every directory and link on the way, so that the same path works in the copy. */
static void copy_path(struct capture *capture, const char *wanted)
{
	char real[PATH_MAX] = "", path[PATH_MAX], *rest = path;
	struct stat status = { 0 };
	int links = 0;

	text_copy(path, sizeof(path), wanted);
	for (char *name; (name = strsep(&rest, "/"));) {
		if (!strcmp(name, ".."))
			go_up(real);
		if (!name[0] || !strcmp(name, ".") || !strcmp(name, ".."))
			continue;
		text_append(real, sizeof(real), "/%s", name);
		if (lstat(real, &status))
			return;
		if (S_ISDIR(status.st_mode))
			make_dir(capture, real + 1);
		if (!S_ISLNK(status.st_mode))
			continue;
		if (++links > MAX_LINKS || !follow(capture, real, path, rest))
			return;
		rest = path;
		go_up(real);
	}
	if (S_ISREG(status.st_mode) && capture->disk)
		copy_guarded(capture, real);
	else if (S_ISREG(status.st_mode))
		copy_file(capture, real);
}

static void copy_matches(struct capture *capture, const char *pattern)
{
	glob_t found;
	int result = glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found);

	note(capture, result == GLOB_NOSPACE ? -ENOMEM : 0);
	for (size_t i = 0; !result && !capture->result && i < found.gl_pathc; i++)
		copy_path(capture, found.gl_pathv[i]);
	globfree(&found);
}

static void copy_all(struct capture *capture, struct host *host, const struct node *node)
{
	char path[DISK_NAME_SIZE + sizeof(GUARDED_FILES) + 16];

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		copy_matches(capture, patterns[i]);
	copy_path(capture, "/proc/self/mountinfo");
	snprintf(path, sizeof(path), "/proc/%s/comm", node->facts.irqbalance_pid);
	copy_path(capture, path);

	if (node->facts.hides_processes)
		write_file(capture, HIDDEN_PROCESSES_FILE, "", 0);
	if (node->facts.hides_nics)
		write_file(capture, HIDDEN_NICS_FILE, "", 0);

	make_dir(capture, "smart");
	FOR_EACH_DRIVE(drive, node) {
		snprintf(path, sizeof(path), SMART_LOG_PATH, drive->disk->controller);
		if (drive->facts->has_wear)
			write_file(capture, path, drive->facts->smart_log, SMART_LOG_BYTES);
	}
	for (size_t i = 0; i < host->disk_count; i++) {
		struct guarded disk = { &host->guard, .diskseq = host->disks[i]->state.diskseq };

		capture->disk = &disk;
		snprintf(path, sizeof(path), "/sys/block/%s/" GUARDED_FILES, host->disks[i]->name);
		copy_matches(capture, path);
		capture->disk = NULL;
	}
}

int capture_write(struct host *host, const struct node *node, const char *dir, struct error *error)
{
	struct capture capture = { 0 };
	struct stat status;
	int result;

	if (!access(dir, F_OK))
		return error_set(error, -EEXIST, "directory-in-use",
				 "cannot create %s: %s; name a new directory", dir,
				 strerror(EEXIST));
	result = safe_path_make_dir(dir, 0700, error);
	if (result)
		return result;
	capture.dir = safe_path_open(dir, O_PATH | O_DIRECTORY, 0, error);
	if (capture.dir < 0)
		return capture.dir;
	/* Paths inside the directory are not checked, so no other user may own it. */
	if (fstat(capture.dir, &status) || (!geteuid() && status.st_uid)) {
		close(capture.dir);
		return error_set(error, -EPERM, "unsafe-permissions",
				 "%s is not owned by root: name a directory elsewhere", dir);
	}
	/* The file stays empty until the end, so that an unfinished capture can be recognized. */
	write_file(&capture, VERSION_FILE, "", 0);
	copy_all(&capture, host, node);
	write_file(&capture, VERSION_FILE ".new", FINISHED "\n", strlen(FINISHED "\n"));
	if (!capture.result &&
	    renameat(capture.dir, VERSION_FILE ".new", capture.dir, VERSION_FILE))
		capture.result = -errno;
	close(capture.dir);
	if (capture.result)
		return error_set(error, capture.result, "cannot-write",
				 "cannot write the capture in %s: %s", dir,
				 strerror(-capture.result));
	return 0;
}

int capture_check_version(int root, const char *name, struct error *error)
{
	char version[32];

	if (sysfs_read_label(root, VERSION_FILE, version, sizeof(version)) ||
	    !strcmp(version, FINISHED))
		return 0;
	if (!version[0])
		return error_set(error, -EINVAL, "cut-off",
				 "the capture in %s was cut short: take it again", name);
	return error_set(error, -EPROTO, "unknown-version",
			 "the capture in %s has %s, and this release reads " FINISHED, name,
			 version);
}
