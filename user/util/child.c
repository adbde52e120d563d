// SPDX-License-Identifier: MIT
#include "util/child.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/auto_close.h"
#include "util/clock.h"
#include "util/file.h"

#define QUOTED_BYTES 320
#define POLL_US 10000

static int add_redirections(posix_spawn_file_actions_t *actions, int output_fd, int message_fd)
{
	int code = posix_spawn_file_actions_adddup2(actions, output_fd, STDOUT_FILENO);

	if (code || message_fd < 0)
		return code;
	code = posix_spawn_file_actions_adddup2(actions, message_fd, STDERR_FILENO);
	if (code)
		return code;
	return posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
}

/*
 * Returns a positive errno, as posix_spawn does. With a `message_fd`, the child's standard error
 * goes there and the child is detached from the terminal.
 */
static int spawn(pid_t *pid, char *const argv[], int output_fd, int message_fd)
{
	short flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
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
	if (message_fd >= 0)
		flags |= POSIX_SPAWN_SETSID;
	posix_spawnattr_setflags(&attributes, flags);
	posix_spawn_file_actions_init(&actions);

	code = add_redirections(&actions, output_fd, message_fd);
	if (!code)
		code = posix_spawnp(pid, argv[0], &actions, &attributes, argv, environ);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return code;
}

static int start(struct child *child, char *const argv[], int output_fd, int message_fd,
		 struct error *error)
{
	int code = spawn(&child->pid, argv, output_fd, message_fd);

	if (!code)
		return 0;
	*child = (struct child){ .status = code == ENOENT ? 127 : 126 };
	return error_set(error, -code, "cannot-run-program", "cannot run '%s': %s", argv[0],
			 strerror(code));
}

int child_start(struct child *child, char *const argv[], int output_fd, struct error *error)
{
	return start(child, argv, output_fd, -1, error);
}

static bool is_running(struct child *child, int options)
{
	int status = 0;
	pid_t ended;

	if (!child->pid)
		return false;
	ended = (pid_t)TEMP_FAILURE_RETRY(waitpid(child->pid, &status, options));
	if (!ended)
		return true;
	child->pid = 0;
	child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	return false;
}

bool child_is_running(struct child *child)
{
	return is_running(child, WNOHANG);
}

/* Quotes the start and the end of the messages: programs give the reason in either place. */
static int quote_failure(const char *program, int status, int fd, struct error *error)
{
	const off_t end = lseek(fd, 0, SEEK_END), half = QUOTED_BYTES / 2;
	char words[QUOTED_BYTES + 1] = "";
	ssize_t length = pread(fd, words, QUOTED_BYTES, 0);

	if (end > QUOTED_BYTES && pread(fd, words + half, (size_t)half, end - half) == half)
		memset(words + half, '.', 3);
	while (length > 0 && words[length - 1] == '\n')
		words[--length] = '\0';
	for (char *at = words; (at = strpbrk(at, "\n\t"));)
		*at = ' ';
	return error_set(error, -EREMOTEIO, "program-failed", "%s ended with status %d%s%s",
			 program, status, words[0] ? ": " : "", words);
}

static bool ends_within(struct child *child, unsigned int limit_s)
{
	const uint64_t end = clock_ns(CLOCK_MONOTONIC) + limit_s * NS_PER_S;

	while (child_is_running(child) && clock_ns(CLOCK_MONOTONIC) < end)
		usleep(POLL_US);
	return !child_is_running(child);
}

static int await_end(struct child *child, const char *program, unsigned int limit_s,
		     struct error *error)
{
	if (limit_s ? ends_within(child, limit_s) : !is_running(child, 0))
		return 0;
	kill(child->pid, SIGKILL);
	return error_set(error, -ETIMEDOUT, "program-timed-out", "%s was killed after %u seconds%s",
			 program, limit_s,
			 ends_within(child, 1) ? "" : ", and is still blocked in the kernel");
}

int child_run_within(char *const argv[], unsigned int limit_s, char **output, struct error *error)
{
	auto_close int messages = memfd_create("messages", MFD_CLOEXEC);
	auto_close int results = output ? memfd_create("results", MFD_CLOEXEC) : -1;
	struct child child = { 0 };
	struct sigaction on_child;
	int result;

	if (output)
		*output = NULL;
	/* If SIGCHLD was inherited as ignored, a failure would look like a success. */
	if (!sigaction(SIGCHLD, NULL, &on_child) && on_child.sa_handler == SIG_IGN)
		signal(SIGCHLD, SIG_DFL);
	if (messages < 0 || (output && results < 0))
		return error_no_memory(error);
	result = start(&child, argv, output ? results : messages, messages, error);
	if (result)
		return result;
	result = await_end(&child, argv[0], limit_s, error);
	if (result)
		return result;
	if (output) {
		result = file_read_text(path_of("/proc/self/fd/%d", results).text, output, error);
		if (result)
			return result;
	}
	return child.status ? quote_failure(argv[0], child.status, messages, error) : 0;
}

int child_run(char *const argv[], char **output, struct error *error)
{
	return child_run_within(argv, 0, output, error);
}

bool child_is_installed(const char *program)
{
	g_autofree char *path = g_find_program_in_path(program);

	return path != NULL;
}
