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

/* A request is a list of paths. The answer has an int result and a terminated label for each. */
#define MAX_ANSWER_SIZE (GUARD_MAX_PATHS * sizeof(struct guarded_value))

static void serve(int socket, const void *context)
{
	char paths[GUARD_MAX_PATHS][PATH_SIZE], answer[MAX_ANSWER_SIZE];
	ssize_t size;
	int directory;

	(void)context;
	while ((size = message_receive(socket, paths, sizeof(paths), &directory)) >= 0) {
		size_t used = 0;

		for (size_t i = 0; i < (size_t)size / PATH_SIZE; i++) {
			char *label = answer + used + sizeof(int);
			const int result =
				sysfs_read_label(directory, paths[i], label, SYSFS_VALUE_SIZE);

			memcpy(answer + used, &result, sizeof(result));
			used += sizeof(result) + strlen(label) + 1;
		}
		close(directory);
		send(socket, answer, used, MSG_NOSIGNAL);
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

static bool ask(const struct guarded *disk, const char *const *paths, size_t count)
{
	char request[GUARD_MAX_PATHS][PATH_SIZE] = { 0 };

	for (size_t i = 0; i < count; i++)
		text_copy(request[i], PATH_SIZE, paths[i]);
	return !message_send(disk->guard->socket, request, count * PATH_SIZE, disk->directory);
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

static bool await(const struct guard *guard, char answer[MAX_ANSWER_SIZE])
{
	struct pollfd ready = { .fd = guard->socket, .events = POLLIN };

	for (int steps = 0, blocked = 0; steps < MAX_STEPS && blocked < BLOCKED_STEPS; steps++) {
		if (poll(&ready, 1, WAIT_STEP_MS) > 0)
			return recv(guard->socket, answer, MAX_ANSWER_SIZE, 0) > 0;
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

static bool fetch(struct guarded *disk, const char *const *paths, size_t count,
		  char answer[MAX_ANSWER_SIZE])
{
	struct guard *guard = disk->guard;

	if (disk->is_locked || guard_is_stalled(guard, disk->diskseq) ||
	    (!guard->helper && start_helper(guard)))
		return false;
	if (ask(disk, paths, count) && await(guard, answer))
		return true;
	abandon_helper(guard, disk->diskseq);
	return false;
}

void guard_read_all(struct guarded *disk, const char *const *paths, size_t count,
		    struct guarded_value *values)
{
	char answer[MAX_ANSWER_SIZE];
	const char *next = answer;

	g_assert(count <= GUARD_MAX_PATHS);
	disk->is_locked = !fetch(disk, paths, count, answer);
	for (size_t i = 0; i < count; i++) {
		values[i].result = -EWOULDBLOCK;
		values[i].label[0] = '\0';
		if (disk->is_locked)
			continue;
		memcpy(&values[i].result, next, sizeof(int));
		next += sizeof(int);
		text_copy(values[i].label, sizeof(values[i].label), next);
		next += strlen(next) + 1;
	}
}

int guard_read(struct guarded *disk, const char *path, char *label, size_t size)
{
	struct guarded_value value;

	guard_read_all(disk, &path, 1, &value);
	text_copy(label, size, value.label);
	return value.result;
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
