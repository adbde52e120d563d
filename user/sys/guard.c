// SPDX-License-Identifier: MIT
#include "sys/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/sysfs.h"
#include "util/message.h"
#include "util/parse.h"
#include "util/worker.h"

/*
 * A normal change of settings holds the lock for a few RCU grace periods. A helper that only waits
 * for a CPU gets longer than one that is blocked.
 */
#define WAIT_STEP_MS 100
#define BLOCKED_STEPS 3
#define MAX_STEPS 50
#define PATH_SIZE 64

struct answer {
	int result;
	char label[SYSFS_VALUE_SIZE];
};

static void serve(int socket, const void *context)
{
	char path[PATH_SIZE];
	struct answer answer;
	int directory;

	(void)context;
	while (message_receive(socket, path, sizeof(path), &directory) >= 0) {
		answer.result =
			sysfs_read_label(directory, path, answer.label, sizeof(answer.label));
		close(directory);
		send(socket, &answer, offsetof(struct answer, label) + strlen(answer.label) + 1,
		     MSG_NOSIGNAL);
	}
}

static int start_helper(struct guard *guard)
{
	struct worker worker;
	struct error unused;
	int result = worker_start(&worker, serve, NULL, NULL, 0, &unused);

	guard->helper = worker.pid;
	guard->socket = worker.socket;
	return result;
}

static bool ask(const struct guarded *disk, const char *path)
{
	char bounded[PATH_SIZE];

	text_copy(bounded, sizeof(bounded), path);
	return !message_send(disk->guard->socket, bounded, strlen(bounded) + 1, disk->directory);
}

static bool is_blocked(pid_t pid)
{
	char path[32], stat[256];
	const char *after_name;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	sysfs_read(AT_FDCWD, path, stat, sizeof(stat));
	after_name = strrchr(stat, ')');
	return after_name && g_str_has_prefix(after_name, ") D");
}

static bool await(const struct guard *guard, struct answer *answer)
{
	struct pollfd ready = { .fd = guard->socket, .events = POLLIN };

	for (int steps = 0, blocked = 0; steps < MAX_STEPS && blocked < BLOCKED_STEPS; steps++) {
		if (poll(&ready, 1, WAIT_STEP_MS) > 0)
			return recv(guard->socket, answer, sizeof(*answer), 0) > 0;
		blocked = is_blocked(guard->helper) ? blocked + 1 : 0;
	}
	return false;
}

/* The disk is not read again while this helper lives, so blocked helpers do not pile up. */
static void abandon_helper(struct guard *guard, uint64_t diskseq)
{
	guard->stalls = g_renew(struct stall, guard->stalls, guard->stall_count + 1);
	guard->stalls[guard->stall_count++] = (struct stall){ diskseq, guard->helper };
	close(guard->socket);
	guard->helper = 0;
}

int guard_read(struct guarded *disk, const char *path, char *label, size_t size)
{
	struct guard *guard = disk->guard;
	struct answer answer;

	label[0] = '\0';
	disk->is_locked = disk->is_locked || guard_is_stalled(guard, disk->diskseq) ||
			  (!guard->helper && start_helper(guard));
	if (disk->is_locked)
		return -EWOULDBLOCK;
	if (!ask(disk, path) || !await(guard, &answer)) {
		abandon_helper(guard, disk->diskseq);
		disk->is_locked = true;
		return -EWOULDBLOCK;
	}
	text_copy(label, size, answer.label);
	return answer.result;
}

int guard_read_u64(struct guarded *disk, const char *path, uint64_t *value)
{
	char text[32];
	int result = guard_read(disk, path, text, sizeof(text));

	*value = 0;
	if (result)
		return result;
	result = parse_u64(text, value);
	if (result)
		*value = 0;
	return result;
}

bool guard_is_stalled(const struct guard *guard, uint64_t diskseq)
{
	for (size_t i = 0; i < guard->stall_count; i++)
		if (guard->stalls[i].diskseq == diskseq)
			return true;
	return false;
}

void guard_reap_helpers(struct guard *guard)
{
	for (size_t i = guard->stall_count; i--;)
		if (waitpid(guard->stalls[i].helper, NULL, WNOHANG))
			guard->stalls[i] = guard->stalls[--guard->stall_count];
}

void guard_close(struct guard *guard)
{
	if (guard->helper) {
		close(guard->socket);
		kill(guard->helper, SIGKILL);
		waitpid(guard->helper, NULL, 0);
	}
	guard_reap_helpers(guard);
	g_free(guard->stalls);
	*guard = (struct guard){ 0 };
}
