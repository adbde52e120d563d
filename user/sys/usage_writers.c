// SPDX-License-Identifier: MIT
/* Finds processes that can write to a drive or a file, under whatever name they opened it. */
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "sys/sysfs.h"
#include "sys/usage.h"
#include "sys/usage_scan.h"
#include "util/file.h"

#define FIRST_PID_NAMESPACE 0xEFFFFFFCU /* its inode: the kernel's PROC_PID_INIT_INO */
#define IO_URING_LINK "anon_inode:[io_uring]"
#define RING_READINGS 1000

struct thread {
	struct usage_scan *scan;
	int process, id;
	enum {
		RING_UNSEEN,
		RING_HAS_FILES,
		RING_SEEN
	} ring; /* the io_uring that is being read */
};

/* An exiting thread also gives EACCES, so check that the path still exists. */
static void report_unseen(const struct thread *thread, const char *path, int code)
{
	struct stat status;

	if (code == ENOENT || code == ESRCH || (lstat(path, &status) && errno == ENOENT))
		return;
	usage_scan_report(thread->scan, USAGE_UNSEEN, "use-unknown",
			  "cannot tell whether process %d has it open: %s: %s", thread->process,
			  path, strerror(code));
}

static void report_writer(const struct thread *thread, const char *how, const char *through)
{
	usage_scan_report(thread->scan, -EBUSY, "device-open", "it is %s in process %d%s", how,
			  thread->process, through);
}

/*
 * On a file system that has shut down, every stat fails. For a device node, the kernel answers a
 * request for a user attribute with ENODATA without asking the file system. So if getxattr() fails
 * as stat did, this is a plain file. It is not the file being checked, whose stat succeeded.
 */
static bool is_file_of_failed_system(const char *link, int code)
{
	return code != EACCES && getxattr(link, "user.nvmescope", NULL, 0) < 0 && errno == code;
}

static void report_unreadable_link(const struct thread *thread, const char *link, int code)
{
	if (!is_file_of_failed_system(link, code))
		report_unseen(thread, link, code);
}

/* A link in fd/ or map_files/ has the permissions that its file was opened with. */
static void check_link(const struct thread *thread, const char *link, const char *how)
{
	struct stat status;
	struct file_id id;
	int result;

	if (lstat(link, &status)) {
		report_unreadable_link(thread, link, errno);
		return;
	}
	if (!(status.st_mode & S_IWUSR) && !thread->scan->counts_readers)
		return;
	result = file_id_read(AT_FDCWD, link, &id);
	if (result)
		report_unreadable_link(thread, link, -result);
	else if (aliases_have(&thread->scan->aliases, id))
		report_writer(thread, status.st_mode & S_IWUSR ? how : "open",
			      S_ISCHR(id.type) ? ", through its controller or generic node" : "");
}

static void check_lines(struct thread *thread, const char *path,
			void (*check)(struct thread *thread, char *line))
{
	FILE *file = fopen(path, "re");
	g_autofree char *line = NULL;
	size_t size = 0;

	if (!file) {
		report_unseen(thread, path, errno);
		return;
	}
	while (usage_scan_step(thread->scan, "%s", path) && getline(&line, &size, file) > 0)
		check(thread, line);
	if (ferror(file))
		report_unseen(thread, path, errno);
	fclose(file);
}

/* "    3: nvme0n1", or a whole path in later kernels. The kernel gives no number and no mode. */
static void check_registered_file(struct thread *thread, char *line)
{
	char name[256];

	if (g_str_has_prefix(line, "UserFiles:"))
		thread->ring = strcmp(line, "UserFiles:\t0\n") ? RING_HAS_FILES : RING_SEEN;
	if (thread->ring == RING_HAS_FILES && g_str_has_prefix(line, "UserBufs:"))
		thread->ring = RING_UNSEEN;
	if (sscanf(line, "%*[ 0-9]: %255s", name) != 1)
		return;
	if (thread->ring == RING_HAS_FILES)
		thread->ring = RING_SEEN;
	if (strings_contain(&thread->scan->aliases.nodes, basename(name)))
		report_writer(thread, "registered with an io_uring", "");
}

/* The kernel omits a ring's files while the ring is locked, so a busy ring is read again. */
static void check_ring(struct thread *thread, const char *descriptor)
{
	const struct path path = path_of("/proc/%d/fdinfo/%s", thread->id, descriptor);

	thread->ring = RING_UNSEEN;
	for (int i = 0; i < RING_READINGS && thread->ring != RING_SEEN; i++)
		check_lines(thread, path.text, check_registered_file);
}

/* A server's descriptors are mostly sockets, which need no further call. */
static void check_descriptor(struct thread *thread, const char *link)
{
	char target[sizeof(IO_URING_LINK) + 1] = "";
	bool is_named = readlink(link, target, sizeof(target) - 1) > 0;

	if (is_named && !strcmp(target, IO_URING_LINK))
		check_ring(thread, strrchr(link, '/') + 1);
	else if (!is_named || !g_str_has_prefix(target, "socket:"))
		check_link(thread, link, "open for writing");
}

static void check_descriptors(struct thread *thread)
{
	const struct path path = path_of("/proc/%d/fd", thread->id);
	DIR *dir = opendir(path.text);
	const struct dirent *entry;

	if (!dir) {
		report_unseen(thread, path.text, errno);
		return;
	}
	while ((entry = readdir(dir))) {
		char link[64] = "";

		if (!isdigit((unsigned char)entry->d_name[0]))
			continue;
		WRITE(link, "%s/%s", path.text, entry->d_name);
		if (!usage_scan_step(thread->scan, "%s", link))
			break;
		check_descriptor(thread, link);
	}
	closedir(dir);
}

/*
 * Parses "7f00-7f80 r--s ...". Even a read-only shared mapping counts, because it can be made
 * writable if its file was opened for writing.
 */
static void check_mapping(struct thread *thread, char *line)
{
	char *rest, link[96] = "";
	unsigned long long start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);

	if (strlen(rest) < strlen(" rwxs") || rest[4] != 's')
		return;
	WRITE(link, "/proc/%d/map_files/%llx-%llx", thread->id, start, end);
	check_link(thread, link, "mapped for writing");
}

/* Whether two threads share their descriptors or memory. Without kcmp(), both are searched. */
static bool shares(int earlier, int thread, int what)
{
	return earlier && !syscall(SYS_kcmp, earlier, thread, what, 0, 0);
}

/* A thread may have descriptors of its own, and the first may have ended before the others. */
static void check_process(struct usage_scan *scan, int process)
{
	const struct path path = path_of("/proc/%d/task", process);
	struct thread thread = { scan, process, process, RING_UNSEEN };
	struct strings ids;
	int result = sysfs_list(AT_FDCWD, path.text, &ids), earlier = 0;

	if (result)
		report_unseen(&thread, path.text, -result);
	for (size_t i = 0; i < ids.count && usage_scan_step(scan, "process %d", process); i++) {
		thread.id = (int)strtol(ids.items[i], NULL, 10);
		if (!shares(earlier, thread.id, KCMP_FILES))
			check_descriptors(&thread);
		if (!shares(earlier, thread.id, KCMP_VM))
			check_lines(&thread, path_of("/proc/%d/maps", thread.id).text,
				    check_mapping);
		earlier = thread.id;
	}
	strings_free(&ids);
}

/* hidepid hides the processes that we may not examine, including PID 1. */
static bool lists_all_processes(const struct strings *listed)
{
	struct stat own;

	return !stat("/proc/self/ns/pid", &own) && own.st_ino == FIRST_PID_NAMESPACE &&
	       strings_contain(listed, "1");
}

void usage_find_writer(struct usage_scan *scan)
{
	struct strings names;

	sysfs_list(AT_FDCWD, "/proc", &names);
	if (!lists_all_processes(&names))
		usage_scan_report(
			scan, USAGE_UNSEEN, "use-unknown",
			"cannot tell who has it open, since /proc does not show every process: run this on the host, or in its PID namespace");
	for (size_t i = 0; i < names.count && scan->result != -EBUSY; i++)
		if (isdigit((unsigned char)names.items[i][0]))
			check_process(scan, (int)strtol(names.items[i], NULL, 10));
	strings_free(&names);
}
