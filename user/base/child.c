// SPDX-License-Identifier: MIT
#include "base/child.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns a positive errno, as posix_spawn does. */
static int spawn(pid_t *pid, char *const argv[], int output_fd)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, ignored_here;
	int code;

	sigemptyset(&none);
	sigemptyset(&ignored_here);
	sigaddset(&ignored_here, SIGPIPE);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &ignored_here);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	posix_spawn_file_actions_init(&actions);

	code = posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
	if (!code)
		code = posix_spawnp(pid, argv[0], &actions, &attributes, argv, environ);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return code;
}

int child_start(struct child *child, char *const argv[], int output_fd, struct error *error)
{
	int code = spawn(&child->pid, argv, output_fd);

	if (!code)
		return 0;
	*child = (struct child){ .status = code == ENOENT ? 127 : 126 };
	return error_set(error, -code, "cannot run '%s': %s", argv[0], strerror(code));
}

bool child_is_running(struct child *child)
{
	int status = 0;

	if (!child->pid)
		return false;
	if (waitpid(child->pid, &status, WNOHANG) == 0)
		return true;
	child->pid = 0;
	child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	return false;
}
