// SPDX-License-Identifier: MIT
#include "util/watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "util/message.h"

#define STOP_POLLS 1000
#define STOP_POLL_US 10000

static _Noreturn void watch(int socket, int silence_ms, bool (*act)(const void *context),
			    const void *context)
{
	struct pollfd fed = { .fd = socket, .events = POLLIN };
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	sigset_t all;
	char byte = 0;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	/* With a name of its own, it survives `killall nvmescope`. */
	prctl(PR_SET_NAME, "nvs-watchdog");
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	for (;;) {
		int ready = poll(&fed, 1, silence_ms);

		if (!ready && act(context))
			message_send(socket, &byte, 1, -1);
		if (ready > 0 && recv(socket, &byte, 1, 0) <= 0)
			break;
	}
	act(context);
	_exit(0);
}

int watchdog_start(struct watchdog *watchdog, int silence_ms, bool (*act)(const void *context),
		   const void *context, struct error *error)
{
	int ends[2], result = message_pair(ends);
	pid_t pid;

	*watchdog = (struct watchdog){ 0 };
	if (result)
		return error_set(error, result, "cannot-start-process",
				 "cannot start a watchdog: %s", strerror(-result));
	pid = fork();
	if (!pid) {
		close(ends[0]);
		watch(ends[1], silence_ms, act, context);
	}
	result = pid < 0 ? -errno : 0;
	close(ends[1]);
	if (result) {
		close(ends[0]);
		return error_set(error, result, "cannot-start-process",
				 "cannot start a watchdog: %s", strerror(-result));
	}
	*watchdog = (struct watchdog){ { .pid = pid }, ends[0] };
	return 0;
}

int watchdog_feed(const struct watchdog *watchdog)
{
	bool has_acted = false;
	char byte = 0;

	if (send(watchdog->socket, &byte, 1, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 && errno != EAGAIN)
		return -ESRCH;
	while (recv(watchdog->socket, &byte, 1, MSG_DONTWAIT) > 0)
		has_acted = true;
	return has_acted;
}

void watchdog_stop(struct watchdog *watchdog)
{
	if (!watchdog->child.pid)
		return;
	close(watchdog->socket);
	for (int i = 0; i < STOP_POLLS && child_is_running(&watchdog->child); i++)
		usleep(STOP_POLL_US);
	*watchdog = (struct watchdog){ 0 };
}
