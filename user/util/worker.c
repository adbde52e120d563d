// SPDX-License-Identifier: MIT
#include "util/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/array_size.h"
#include "util/file.h"
#include "util/message.h"
#include "util/text.h"

#define POLL_MS 100

struct outcome {
	int result;
	struct error error;
	bool passed_size_limit; /* RLIMIT_FSIZE, whose signal the child blocks */
};

/* Children that timed out and still run. A daemon must not add another one at each retry. */
static struct {
	pid_t pid;
	uint64_t path_hash;
} unfinished[16];

static bool is_guarding;
static uint64_t guarded_read_limit_ns;
static char parent_self[16];

static void close_others(int socket, const int *kept, size_t kept_count)
{
	int highest = socket, null = open("/dev/null", O_RDWR);

	for (size_t i = 0; i < kept_count; i++)
		highest = kept[i] > highest ? kept[i] : highest;
	for (int fd = 0; fd < highest; fd++) {
		bool is_kept = fd == socket || fd == null;

		for (size_t i = 0; i < kept_count; i++)
			is_kept |= fd == kept[i];
		if (!is_kept && (fd > STDERR_FILENO || dup2(null, fd) < 0))
			close(fd);
	}
	closefrom(highest + 1);
}

int worker_start(struct worker *worker, void (*serve)(int socket, const void *context),
		 const void *context, const int *kept, size_t kept_count, struct error *error)
{
	int ends[2], result = message_pair(ends);
	char self[sizeof(parent_self)] = "";
	sigset_t all, usual;
	pid_t pid;

	*worker = (struct worker){ .socket = -1 };
	if (result)
		return error_set(error, result, "cannot-start-process",
				 "cannot start a process: %s", strerror(-result));
	if (readlink("/proc/self", self, sizeof(self) - 1) < 0)
		self[0] = '\0';
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &usual);
	pid = fork();
	if (!pid) {
		is_guarding = false;
		memcpy(parent_self, self, sizeof(self));
		close_others(ends[1], kept, kept_count);
		serve(ends[1], context);
		_exit(0);
	}
	result = pid < 0 ? -errno : 0;
	sigprocmask(SIG_SETMASK, &usual, NULL);
	close(ends[1]);
	if (result) {
		close(ends[0]);
		return error_set(error, result, "cannot-start-process",
				 "cannot start a process: %s", strerror(-result));
	}
	*worker = (struct worker){ pid, ends[0] };
	return 0;
}

const char *worker_command_self(void)
{
	return parent_self[0] ? parent_self : "self";
}

bool worker_is_asleep(const struct worker *worker)
{
	int fd = open(path_of("/proc/%d/stat", worker->pid).text, O_RDONLY | O_CLOEXEC);
	const char *after_name;
	char line[128] = "";

	if (fd < 0)
		return true;
	after_name = read(fd, line, sizeof(line) - 1) > 0 ? strrchr(line, ')') : NULL;
	close(fd);
	return !after_name || !g_str_has_prefix(after_name, ") R");
}

void worker_say_waiting(const char *path)
{
	struct error line;

	error_set_text(&line, "waiting for the file system of %s, which does not answer", path);
	fprintf(stderr, "nvmescope: %s\n", line.text);
}

int worker_time_out(const char *path, struct error *error)
{
	return error_set(
		error, -ETIMEDOUT, "filesystem-not-responding",
		"gave up on %s: its file system does not answer, and may be frozen or on a hung drive",
		path);
}

void worker_close(struct worker *worker, bool is_ending)
{
	if (!worker->pid)
		return;
	close(worker->socket);
	TEMP_FAILURE_RETRY(waitpid(worker->pid, NULL, is_ending ? 0 : WNOHANG));
	*worker = (struct worker){ .socket = -1 };
}

static void serve_work(int socket, const void *context)
{
	const struct file_work *work = context;
	int fd = memfd_create("reply", 0);
	struct outcome outcome = { 0 };
	g_autoptr(GString) reply = g_string_new(NULL);
	sigset_t pending;

	if (!work->limit_ns)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	outcome.result = work->run(work->context, reply, &outcome.error);
	outcome.passed_size_limit = !sigpending(&pending) && sigismember(&pending, SIGXFSZ);
	if (fd < 0 || file_write(fd, reply->str, reply->len))
		outcome.result = error_no_memory(&outcome.error);
	message_send(socket, &outcome, sizeof(outcome), fd);
}

static bool is_unfinished(const char *path)
{
	bool is_found = false;

	for (size_t i = 0; i < ARRAY_SIZE(unfinished); i++) {
		if (unfinished[i].pid && waitpid(unfinished[i].pid, NULL, WNOHANG))
			unfinished[i].pid = 0;
		is_found |= unfinished[i].pid && unfinished[i].path_hash == text_hash(0, path);
	}
	return is_found;
}

static void note_unfinished(pid_t pid, const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(unfinished); i++) {
		if (!unfinished[i].pid) {
			unfinished[i].pid = pid;
			unfinished[i].path_hash = text_hash(0, path);
			return;
		}
	}
}

/* Times out only while the child sleeps, and not while it waits for a CPU. */
static bool await_outcome(const struct worker *worker, const struct file_work *work,
			  void (*meanwhile)(const void *context))
{
	struct pollfd ready = { .fd = worker->socket, .events = POLLIN };
	const uint64_t begin_ns = clock_ns(CLOCK_MONOTONIC);
	bool was_reported = false;

	while (poll(&ready, 1, POLL_MS) <= 0) {
		uint64_t waited_ns = clock_ns(CLOCK_MONOTONIC) - begin_ns;

		if (!worker_is_asleep(worker) || poll(&ready, 1, 0) > 0)
			continue;
		if (work->limit_ns && waited_ns >= work->limit_ns)
			return false;
		if (!was_reported && waited_ns >= WORKER_NOTICE_NS) {
			worker_say_waiting(work->path);
			was_reported = true;
			if (meanwhile)
				meanwhile(work->context);
		}
	}
	return true;
}

static bool take_reply(int fd, GString *reply)
{
	const off_t size = lseek(fd, 0, SEEK_END);

	return size >= 0 &&
	       pread(fd, g_string_set_size(reply, (size_t)size)->str, (size_t)size, 0) == size;
}

static int run_work(const struct file_work *work, void (*meanwhile)(const void *context),
		    GString *reply, struct error *error)
{
	struct outcome outcome = { 0 };
	struct worker worker;
	int result, fd;

	if (is_unfinished(work->path) && work->limit_ns)
		return worker_time_out(work->path, error);
	result = worker_start(&worker, serve_work, work, NULL, 0, error);
	if (result)
		return result;
	if (!await_outcome(&worker, work, meanwhile)) {
		note_unfinished(worker.pid, work->path);
		worker_close(&worker, false);
		return worker_time_out(work->path, error);
	}
	if (message_receive(worker.socket, &outcome, sizeof(outcome), &fd) != sizeof(outcome))
		outcome.result = error_set(&outcome.error, -EIO, "process-killed",
					   "the process that worked on %s was killed", work->path);
	else if (reply && fd >= 0 && !take_reply(fd, reply))
		outcome.result = error_no_memory(&outcome.error);
	if (fd >= 0)
		close(fd);
	worker_close(&worker, true);
	if (outcome.passed_size_limit)
		raise(SIGXFSZ);
	if (outcome.result)
		*error = outcome.error;
	return outcome.result;
}

int worker_run(const struct file_work *work, GString *reply, struct error *error)
{
	return run_work(work, NULL, reply, error);
}

int worker_run_meanwhile(const struct file_work *work, void (*meanwhile)(const void *context),
			 struct error *error)
{
	return run_work(work, meanwhile, NULL, error);
}

static int run_stat(const void *path, GString *reply, struct error *error)
{
	struct stat status;

	if (stat(path, &status))
		return error_set(error, -errno, "cannot-read", "cannot access %s: %s",
				 (const char *)path, strerror(errno));
	g_string_append_len(reply, (const char *)&status, sizeof(status));
	return 0;
}

int worker_stat(const char *path, struct stat *status, struct error *error)
{
	const struct file_work work = { path, run_stat, path, WORKER_LIMIT_NS };
	g_autoptr(GString) reply = g_string_new(NULL);
	/* These paths cannot hang, and can name our descriptors, which the child lacks. */
	const bool is_direct =
		g_str_has_prefix(path, "/dev/") || g_str_has_prefix(path, "/proc/self/");
	int result = is_direct ? run_stat(path, reply, error) : worker_run(&work, reply, error);

	if (!result)
		memcpy(status, reply->str, sizeof(*status));
	return result;
}

void worker_guard_files(uint64_t read_limit_ns)
{
	is_guarding = true;
	guarded_read_limit_ns = read_limit_ns;
}

int worker_run_guarded(struct file_work work, struct error *error)
{
	return is_guarding ? worker_run(&work, NULL, error) : work.run(work.context, NULL, error);
}

/* Errors are ignored: the code that reads the file next reports them. */
static int read_through(const void *path, GString *reply, struct error *error)
{
	struct error ignored;
	struct stat status;
	g_autofree char *text = NULL;

	(void)reply, (void)error;
	if (!stat(path, &status) && S_ISREG(status.st_mode))
		file_read_text(path, &text, &ignored);
	return 0;
}

int worker_await_file(const char *path, struct error *error)
{
	const struct file_work work = { path, read_through, path, guarded_read_limit_ns };

	return is_guarding && !file_is_cached(path) ? worker_run(&work, NULL, error) : 0;
}
