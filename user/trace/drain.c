// SPDX-License-Identifier: MIT
#include "trace/drain.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "sys/drive.h"
#include "sys/sysfs.h"
#include "trace/inspector.h"
#include "trace/kernel.h"
#include "util/array_size.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/units.h"

#define MAX_AGE_NS NS_PER_S
/* A request without a timestamp is dated by its timeout timer, to within a tick (at most 10 ms). */
#define DATING_ERROR_NS (20 * NS_PER_MS)
#define POLL_US 20000

static int load_inspector(struct inspector **inspector, struct error *error)
{
	int result = kernel_check(error);

	return result ? result : inspector_open(inspector, error);
}

/* Loading the inspector takes far longer than a check, so it is loaded only once. */
static int get_inspector(struct inspector **inspector, struct error *error)
{
	static struct inspector *loaded;
	static struct error failure;
	static int result;

	if (!loaded && !result)
		result = load_inspector(&loaded, &failure);
	*inspector = loaded;
	*error = failure;
	return result;
}

/* Reads the backlog over all of the disk's hardware queues. */
static int read_backlog(struct inspector *inspector, const char *name,
			struct queue_backlog *backlog)
{
	/* A controller's namespaces share its queues, and a timeout of one resets them all. */
	const bool is_nvme = g_str_has_prefix(name, "nvme");
	struct strings queues;
	uint64_t diskseq;
	int result =
		sysfs_read_u64(AT_FDCWD, path_of("/sys/block/%s/diskseq", name).text, &diskseq);

	*backlog = (struct queue_backlog){ 0 };
	if (result)
		return result;
	result = sysfs_list(AT_FDCWD, path_of("/sys/block/%s/mq", name).text, &queues);
	if (!result && !queues.count)
		return -ENOENT;
	for (size_t i = 0; i < queues.count && !result; i++) {
		int directory = open(path_of("/sys/block/%s/mq/%s", name, queues.items[i]).text,
				     O_PATH | O_DIRECTORY | O_CLOEXEC);

		if (directory < 0 ||
		    !inspector_add_backlog(inspector, directory, diskseq, is_nvme, backlog))
			result = -ENOENT;
		if (directory >= 0)
			close(directory);
	}
	strings_free(&queues);
	return result;
}

/* A new request may still turn out to hang, so wait until all that are in flight have completed. */
static int await_requests(const char *name, struct error *error)
{
	struct inspector *inspector;
	struct error why;
	uint64_t start_ns = 0;
	int result = get_inspector(&inspector, &why);

	if (result)
		return error_set(error, result, "hang-unknown",
				 "cannot tell whether %s is hung: %s", name, why.text);
	for (struct queue_backlog backlog; !read_backlog(inspector, name, &backlog);
	     usleep(POLL_US)) {
		uint64_t age_ns =
			backlog.oldest_issue_ns && backlog.now_ns > backlog.oldest_issue_ns
				? backlog.now_ns - backlog.oldest_issue_ns
				: 0;

		start_ns = start_ns ? start_ns : backlog.now_ns;
		if (age_ns > MAX_AGE_NS)
			return error_set(error, -EHOSTDOWN, "drive-hung",
					 "%s has had a request in flight for %s", name,
					 format_ns((double)age_ns).text);
		if (backlog.is_frozen && backlog.now_ns - start_ns > MAX_AGE_NS)
			return error_set(error, -EHOSTDOWN, "drive-hung",
					 "the queue of %s is frozen", name);
		if (!backlog.is_frozen && (!backlog.oldest_issue_ns ||
					   backlog.oldest_issue_ns > start_ns + DATING_ERROR_NS))
			return 0;
	}
	return error_set(error, -ENODEV, "hang-unknown",
			 "cannot tell whether %s is hung: it is being reset or removed", name);
}

/* In these states the kernel fails requests at once. */
static bool fails_requests(const char *state)
{
	return !strcmp(state, "dead") || g_str_has_prefix(state, "deleting") ||
	       strstr(state, "offline");
}

/* Requests that wait for a controller to recover are in no queue's table, so check its state. */
static int check_state(const char *name, bool may_be_dead, struct error *error)
{
	char state[32];

	sysfs_read_label(AT_FDCWD, path_of("/sys/block/%s/device/state", name).text, state,
			 sizeof(state));
	if (drive_state_is_usable(state) || (may_be_dead && fails_requests(state)))
		return 0;
	return error_set(error, -EHOSTDOWN, "drive-hung", "%s is not live: its state is %s", name,
			 state);
}

static bool is_usable_path(const char *name)
{
	struct error unused;
	char ana[32];

	sysfs_read(AT_FDCWD, path_of("/sys/block/%s/ana_state", name).text, ana, sizeof(ana));
	return !check_state(name, false, &unused) && (!ana[0] || strstr(ana, "optimized"));
}

/* nvme4n1 has the paths nvme4c*n1, and keeps its I/O waiting while none of them is usable. */
static int check_paths(const char *name, bool is_failed_member, struct error *error)
{
	const char *last = strrchr(name, 'n');
	bool has_usable = false;
	glob_t paths = { 0 };
	int result = 0;

	glob(path_of("/sys/block/%.*sc[0-9]*%s", (int)(last - name), name, last).text, 0, NULL,
	     &paths);
	for (size_t i = 0; i < paths.gl_pathc && !result; i++) {
		const char *path = strrchr(paths.gl_pathv[i], '/') + 1;

		has_usable |= is_usable_path(path);
		result = await_requests(path, error);
	}
	globfree(&paths);
	if (result || has_usable || is_failed_member)
		return result;
	return error_set(error, -EHOSTDOWN, "drive-hung", "%s has no usable path", name);
}

static bool is_faulty_member(const char *array, const char *member)
{
	char state[128];

	sysfs_read(AT_FDCWD, path_of("/sys/block/%s/md/dev-%s/state", array, member).text, state,
		   sizeof(state));
	return strstr(state, "faulty");
}

struct stack {
	struct strings disks;	       /* the disk to check, then all below it */
	struct strings failed_members; /* failed by md, which sends them nothing more */
};

/* Skips a disk that has been removed, because all of its requests have already failed. */
static int add_disks_below(struct stack *stack, const char *name)
{
	struct strings slaves;
	int result = sysfs_list(AT_FDCWD, path_of("/sys/block/%s/slaves", name).text, &slaves);

	if (result)
		return sysfs_is_absent(result) ? 0 : result;
	for (size_t i = 0; i < slaves.count; i++) {
		const struct path link = path_of("/sys/class/block/%s", slaves.items[i]);
		bool is_partition = sysfs_exists(AT_FDCWD, path_of("%s/partition", link.text).text);
		char disk[DISK_NAME_SIZE];

		if (sysfs_link_part(AT_FDCWD, link.text, is_partition, disk, sizeof(disk)))
			continue;
		strings_add_unique(&stack->disks, disk);
		if (strings_contain(&stack->failed_members, name) ||
		    is_faulty_member(name, slaves.items[i]))
			strings_add(&stack->failed_members, disk);
	}
	strings_free(&slaves);
	return 0;
}

static int check_disk(const struct stack *stack, const char *name, struct error *error)
{
	const bool is_failed_member = strings_contain(&stack->failed_members, name);
	uint64_t is_suspended;
	int result;

	sysfs_read_u64(AT_FDCWD, path_of("/sys/block/%s/dm/suspended", name).text, &is_suspended);
	if (is_suspended)
		return error_set(error, -EHOSTDOWN, "drive-hung", "%s is suspended", name);
	if (!sysfs_exists(AT_FDCWD, path_of("/sys/block/%s/mq", name).text))
		return g_str_has_prefix(name, "nvme") ? check_paths(name, is_failed_member, error)
						      : 0;
	result = is_failed_member ? 0 : check_state(name, name != stack->disks.items[0], error);
	return result ? result : await_requests(name, error);
}

static int check_stack(struct stack *stack, const char *name, struct error *error)
{
	strings_add(&stack->disks, name);
	for (size_t i = 0; i < stack->disks.count; i++) {
		int result = add_disks_below(stack, stack->disks.items[i]);

		if (result)
			return error_set(error, result, "cannot-read",
					 "cannot list the disks below %s: %s", name,
					 strerror(-result));
	}
	for (size_t i = 0; i < stack->disks.count; i++) {
		int result = check_disk(stack, stack->disks.items[i], error);

		if (result)
			return result;
	}
	return 0;
}

int drain_check(const char *name, struct error *error)
{
	struct stack stack = { 0 };
	int result;

	if (!sysfs_exists(AT_FDCWD, path_of("/sys/block/%s", name).text))
		return error_set(error, -ENODEV, "no-such-device", "there is no disk %s", name);
	result = check_stack(&stack, name, error);
	strings_free(&stack.disks);
	strings_free(&stack.failed_members);
	return result;
}
