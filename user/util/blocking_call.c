// SPDX-License-Identifier: MIT
#include "util/blocking_call.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/array_size.h"
#include "util/clock.h"
#include "util/worker.h"

/* The children that exceeded their time limit and have not been reaped yet. */
static pid_t *overdue;
static size_t overdue_count;

static void reap_overdue(void)
{
	for (size_t i = overdue_count; i--;)
		if (waitpid(overdue[i], NULL, WNOHANG))
			overdue[i] = overdue[--overdue_count];
}

static void abandon(pid_t child)
{
	kill(child, SIGKILL);
	overdue = g_renew(pid_t, overdue, overdue_count + 1);
	overdue[overdue_count++] = child;
}

struct child_call {
	const struct blocking_call *call;
	pid_t parent;
};

/* If the command is killed before the call begins, the call is never made. */
static void serve(int socket, const void *context)
{
	const struct child_call *child_call = context;
	const struct blocking_call *call = child_call->call;
	int result;
	const struct iovec parts[] = { { &result, sizeof(result) },
				       { call->reply, call->reply_size } };

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != child_call->parent)
		return;
	result = call->function(call->argument, call->reply);
	_exit(writev(socket, parts, ARRAY_SIZE(parts)) < 0);
}

/* A signal does not cut the wait short. */
static bool becomes_readable(int socket, uint64_t limit_ns)
{
	const uint64_t end = clock_ns(CLOCK_MONOTONIC) + limit_ns;
	struct pollfd ready = { .fd = socket, .events = POLLIN };

	for (uint64_t now; (now = clock_ns(CLOCK_MONOTONIC)) < end;)
		if (poll(&ready, 1, (int)((end - now) / NS_PER_MS) + 1) > 0)
			return true;
	return poll(&ready, 1, 0) > 0;
}

int blocking_call_run(const struct blocking_call *call)
{
	struct worker worker;
	struct error unused;
	int result;
	const struct iovec parts[] = { { &result, sizeof(result) },
				       { call->reply, call->reply_size } };

	reap_overdue();
	result = worker_start(&worker, serve, &(struct child_call){ call, getpid() }, NULL, 0,
			      &unused);
	if (result)
		return result;
	if (!becomes_readable(worker.socket, call->limit_ns)) {
		close(worker.socket);
		abandon(worker.pid);
		return -EINPROGRESS;
	}
	if (readv(worker.socket, parts, ARRAY_SIZE(parts)) !=
	    (ssize_t)(sizeof(result) + call->reply_size))
		result = -ECHILD;
	worker_close(&worker, true);
	return result;
}
