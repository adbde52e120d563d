// SPDX-License-Identifier: MIT
#include "bench/fio_server.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/fio_client.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/signals.h"
#include "util/watchdog.h"

#define NOT_RUNNABLE 127
#define POLL_NS (100 * NS_PER_MS)
/*
 * fio gives its socket the mode 0777, whatever the umask. So the socket is in the server's private
 * directory, and the user's path is a link to it.
 */
#define SOCKET_NAME "socket"

struct server {
	const char *address;
	int device;
	char *dir;
	struct path link, socket;
	const char *socket_link; /* NULL unless it has made one */
	struct child child;
};

/* Its connections and jobs stay in its process group, and all inherit the device. */
static _Noreturn void become_server(const struct server *server, pid_t parent)
{
	const struct path address = path_of("--server=%s", server->address);
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_DFL);
	if (!prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() == parent && setsid() >= 0 &&
	    !chdir(server->dir) && !fcntl(server->device, F_SETFD, 0) &&
	    dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)
		execlp("fio", "fio", "--alloc-size=65536", address.text, NULL);
	_exit(NOT_RUNNABLE);
}

static bool remove_files(const struct server *server)
{
	if (server->socket_link)
		unlink(server->socket_link);
	unlink(server->socket.text);
	unlink(server->link.text);
	return !rmdir(server->dir);
}

static bool remove_all(const void *context)
{
	const struct server *server = context;

	kill(-server->child.pid, SIGKILL);
	return remove_files(server);
}

/* The server is not reaped until its group has been killed, so that its number is not used again.
 */
static bool has_ended(const struct server *server)
{
	siginfo_t info = { 0 };

	return waitid(P_PID, (id_t)server->child.pid, &info, WEXITED | WNOHANG | WNOWAIT) ||
	       info.si_pid;
}

static int supervise(struct server *server, struct error *error)
{
	struct watchdog watchdog;
	int result = watchdog_start(&watchdog, WATCHDOG_NEVER, remove_all, server, error);

	while (!result && !signals_stop_requested() && !has_ended(server))
		signals_wait(clock_ns(CLOCK_MONOTONIC) + POLL_NS, -1);
	if (result)
		remove_all(server);
	else
		watchdog_stop(&watchdog);
	while (child_is_running(&server->child))
		signals_wait(clock_ns(CLOCK_MONOTONIC) + POLL_NS, -1);
	if (!result && !signals_stop_requested())
		return error_set(error, -EIO, "fio-failed", "the fio server ended with status %d",
				 server->child.status);
	return result;
}

static int link_socket(struct server *server, struct error *error)
{
	const char *path;

	if (!g_str_has_prefix(server->address, "sock:"))
		return 0;
	path = server->address + strlen("sock:");
	if (symlink(server->socket.text, path))
		return error_set(error, -errno, "cannot-write", "cannot listen on %s: %s", path,
				 strerror(errno));
	server->socket_link = path;
	server->address = "sock:" SOCKET_NAME;
	return 0;
}

static int start(struct server *server, struct error *error)
{
	pid_t parent = getpid();
	int result = link_socket(server, error);

	if (result)
		return result;
	server->child.pid =
		symlink(path_of("/proc/self/fd/%d", server->device).text, server->link.text)
			? -1
			: fork();
	if (!server->child.pid)
		become_server(server, parent);
	if (server->child.pid < 0)
		return error_set(error, -errno, "cannot-run-program", "cannot start fio in %s: %s",
				 server->dir, strerror(errno));
	return 0;
}

int fio_serve(const char *address, int device, const char *token, const char *wwid,
	      struct error *error)
{
	g_autofree char *dir = g_dir_make_tmp("nvmescope-serve-XXXXXX", NULL);
	g_autofree char *name = g_ascii_strdown(token, -1);
	struct server server = { address, device, .dir = dir };
	int result;

	if (!dir)
		return error_set(error, -EIO, "cannot-write", "cannot make a directory in %s",
				 g_get_tmp_dir());
	server.link = path_of("%s/" SERVED_LINK, dir, name, wwid);
	server.socket = path_of("%s/" SOCKET_NAME, dir);
	signals_catch();
	result = start(&server, error);
	if (!result)
		return supervise(&server, error);
	remove_files(&server);
	return result;
}
