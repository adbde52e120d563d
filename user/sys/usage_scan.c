// SPDX-License-Identifier: MIT
#include "sys/usage_scan.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/usage.h"

#define POLL_MS 100
#define STALLED_POLLS 100

bool usage_scan_step(struct usage_scan *scan, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(scan->looking_at, sizeof(scan->looking_at), format, arguments);
	va_end(arguments);
	scan->steps++;
	return scan->result != -EBUSY;
}

static int priority(int result)
{
	if (result == -EBUSY)
		return 3;
	return result == USAGE_UNSEEN ? 1 : 2 * (result != 0);
}

void usage_scan_report(struct usage_scan *scan, int result, const char *id, const char *format, ...)
{
	char text[sizeof(scan->why.text)];
	va_list arguments;

	if (priority(result) <= priority(scan->result))
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	scan->result = error_set(&scan->why, result, id, "%s", text);
}

/* This counts polls, not seconds, so that time spent suspended with the child is not a timeout. */
static bool await_end(const struct usage_scan *scan, int pipe_end)
{
	struct pollfd ended = { .fd = pipe_end };
	uint64_t steps = 0;

	for (int stalled = 0; stalled < STALLED_POLLS; stalled++) {
		if (poll(&ended, 1, POLL_MS) > 0)
			return true;
		if (scan->steps != steps)
			stalled = 0;
		steps = scan->steps;
	}
	return false;
}

static int collect(const struct usage_scan *scan, pid_t child, int pipe_end, struct error *error)
{
	if (!await_end(scan, pipe_end)) {
		kill(child, SIGKILL);
		return error_set(error, -ETIMEDOUT, "use-unknown",
				 "cannot tell whether it is in use: %.255s does not answer",
				 scan->looking_at);
	}
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	if (!scan->is_done)
		return error_set(error, -ECHILD, "use-unknown",
				 "cannot tell whether it is in use: the search was killed");
	if (scan->result)
		*error = scan->why;
	return scan->result;
}

static int refuse_start(struct error *error)
{
	return error_set(error, -ECHILD, "cannot-start-process",
			 "cannot check whether it is in use: %s", strerror(errno));
}

static int run_in_child(struct usage_scan *scan,
			void (*search)(struct usage_scan *scan, const void *context),
			const void *context, struct error *error)
{
	int ends[2], result;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return refuse_start(error);
	child = fork();
	if (!child) {
		/* If the child hangs and is abandoned, it must hold none of our locks or pipes. */
		dup2(ends[1], 0);
		closefrom(1);
		search(scan, context);
		scan->is_done = true;
		_exit(0);
	}
	if (child < 0) {
		result = refuse_start(error);
		close(ends[1]);
	} else {
		close(ends[1]);
		result = collect(scan, child, ends[0], error);
	}
	close(ends[0]);
	return result;
}

int usage_scan_run(void (*search)(struct usage_scan *scan, const void *context),
		   const void *context, struct error *error)
{
	struct usage_scan *scan = mmap(NULL, sizeof(*scan), PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int result;

	if (scan == MAP_FAILED)
		return refuse_start(error);
	result = run_in_child(scan, search, context, error);
	munmap(scan, sizeof(*scan));
	return result;
}
