// SPDX-License-Identifier: MIT
#include "bench/fio_process.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "bench/input.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/safe_path.h"

#define GRACE_NS (10 * NS_PER_S)
#define NOT_RUNNABLE 127

/* fio gets its own session, so that Ctrl-C reaches only nvmescope. */
static _Noreturn void become_fio(pid_t parent, int output, const char *job_path, bool is_read_only)
{
	int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_DFL);
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent || setsid() < 0 ||
	    dup2(null, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
	    dup2(output, STDERR_FILENO) < 0)
		_exit(NOT_RUNNABLE);
	/* fio's default pool has no room for the statistics of hundreds of jobs. */
	execlp("fio", "fio", "--output-format=json+", "--eta=never", "--alloc-size=65536",
	       is_read_only ? "--readonly" : "--", job_path, NULL);
	_exit(NOT_RUNNABLE);
}

static int create(const char *path, struct error *error)
{
	struct safe_path place;
	int code = safe_path_find(path, &place, error);

	if (code)
		return code;
	unlinkat(place.dir, place.name, 0);
	close(place.dir);
	return safe_path_open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND, 0644, error);
}

static int write_job_file(const struct job_order *order, const char *path, struct error *error)
{
	g_autofree char *text = job_file_text(order);
	int fd = create(path, error), code;

	if (fd < 0)
		return fd;
	code = file_write(fd, text, strlen(text));
	close(fd);
	if (code)
		return error_set(error, code, "cannot-write", "cannot write %s: %s", path,
				 strerror(-code));
	return 0;
}

int fio_start(struct fio_process *fio, const struct job_order *order, const char *stem,
	      struct error *error)
{
	const struct path job_path = path_of("%s%s.fio", stem[0] == '/' ? "" : "./", stem);
	bool writes = workload_writes(order->workload);
	pid_t parent = getpid(), pid;
	int code, output;

	*fio = (struct fio_process){ 0 };
	WRITE(fio->stem, "%s", stem);
	if (writes && !order->target->may_write)
		return error_set(error, -EROFS, "read-only-target",
				 "%s writes, but %s may only be read", order->workload->name,
				 order->target->label);
	code = write_job_file(order, job_path.text, error);
	if (code)
		return code;
	output = create(path_of("%s.fio.json", stem).text, error);
	if (output < 0)
		return output;
	pid = fork();
	if (!pid)
		become_fio(parent, output, job_path.text, !writes);
	code = pid < 0 ? error_set(error, -errno, "cannot-run-program", "cannot run fio: %s",
				   strerror(errno))
		       : 0;
	close(output);
	fio->child.pid = code ? 0 : pid;
	return code;
}

int fio_stop(struct fio_process *fio, struct error *error)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (!fio->child.pid)
		return 0;
	if (!fio->stop_ns) {
		fio->stop_ns = now;
		kill(fio->child.pid, SIGTERM);
	}
	if (now - fio->stop_ns > GRACE_NS)
		kill(fio->child.pid, SIGKILL);
	if (now - fio->stop_ns > 2 * GRACE_NS)
		return error_set(
			error, -ETIMEDOUT, "io-hung",
			"fio (process %d) was killed, but its I/O does not finish: 'nvmescope diagnose' names a hung drive",
			(int)fio->child.pid);
	return 0;
}

int fio_collect(const struct fio_process *fio, fio_outputs *outputs, struct error *error)
{
	const struct path path = path_of("%s.fio.json", fio->stem);
	struct json_stream *stream;
	int code = json_stream_open(&stream, path.text, BENCH_MAX_OBJECT_MIB, OWN_CHATTER, error);

	*outputs = (fio_outputs){ 0 };
	if (!code) {
		code = fio_outputs_read(stream, outputs, error);
		json_stream_close(stream);
	}
	if (code && fio->child.status)
		error_set(error, code, error->id, "fio ended with status %d: %s", fio->child.status,
			  error->text);
	return code;
}
