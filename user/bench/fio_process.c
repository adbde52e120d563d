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
#include "bench/schema.h"
#include "util/auto_close.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/safe_path.h"

#define GRACE_NS (10 * NS_PER_S)
#define LATE_CLIENT_NS (20 * NS_PER_S) /* after another has ended a timed run */
#define NOT_RUNNABLE 127
#define SILENT "it stopped answering"

/*
 * fio gets its own session, so that Ctrl-C reaches only nvmescope. A server goes on with its jobs
 * if its client is killed, so a client gets the signal on which it stops them. Options after
 * --client go to the server too. Only by asking for the ETA does it notice a server that is silent.
 */
static _Noreturn void become_fio(pid_t parent, int output, const char *job_path, bool is_read_only,
				 const struct fio_client *client)
{
	/* fio's default pool has no room for the statistics of hundreds of jobs. */
	const char *argv[8] = { "fio", "--output-format=json+",
				client ? "--eta=always" : "--eta=never", "--alloc-size=65536" };
	const struct path server = path_of("--client=%s", client ? client->address : "");
	int null = open("/dev/null", O_RDONLY | O_CLOEXEC), count = 4;
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_DFL);
	if (prctl(PR_SET_PDEATHSIG, client ? SIGTERM : SIGKILL) || getppid() != parent ||
	    setsid() < 0 || dup2(null, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
	    dup2(output, STDERR_FILENO) < 0)
		_exit(NOT_RUNNABLE);
	if (client)
		argv[count++] = server.text;
	if (is_read_only)
		argv[count++] = "--readonly";
	argv[count] = job_path;
	execvp("fio", (char *const *)argv);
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

static int write_job_file(const struct job_order *order, size_t client, const char *path,
			  struct error *error)
{
	g_autofree char *text = job_file_text(order, client);
	auto_close int fd = create(path, error);
	int code;

	if (fd < 0)
		return fd;
	code = file_write(fd, text, strlen(text));
	if (code)
		return error_set(error, code, "cannot-write", "cannot write %s: %s", path,
				 strerror(-code));
	return 0;
}

/* It never begins with a dash. */
static struct path job_path_of(const struct fio_process *fio, size_t index)
{
	const char *start = fio->stem[0] == '/' ? "" : "./";

	return fio->children.items[index].client
		       ? path_of("%s%s.client%zu.fio", start, fio->stem, index + 1)
		       : path_of("%s%s.fio", start, fio->stem);
}

static int start_child(struct fio_process *fio, size_t index, bool is_read_only,
		       struct error *error)
{
	const struct path job_path = job_path_of(fio, index);
	struct fio_child *child = &fio->children.items[index];
	auto_close int output = create(path_of("%s.json", job_path.text).text, error);
	pid_t parent = getpid(), pid;

	if (output < 0)
		return output;
	pid = fork();
	if (!pid)
		become_fio(parent, output, job_path.text, is_read_only, child->client);
	if (pid < 0)
		return error_set(error, -errno, "cannot-run-program", "cannot run fio: %s",
				 strerror(errno));
	child->child.pid = pid;
	return 0;
}

int fio_start(struct fio_process *fio, const struct job_order *order, const char *stem,
	      struct error *error)
{
	const client_list *clients = &order->target->clients;
	bool writes = workload_writes(order->workload);
	int code = 0;

	*fio = (struct fio_process){ .children.count = MAX(1, clients->count),
				     .start_ns = clock_ns(CLOCK_MONOTONIC) };
	fio->children.items = g_new0(struct fio_child, fio->children.count);
	WRITE(fio->stem, "%s", stem);
	if (writes && !order->target->may_write)
		return error_set(error, -EROFS, "read-only-target",
				 "%s writes, but %s may only be read", order->workload->name,
				 order->target->label);
	for (size_t i = 0; i < fio->children.count && !code; i++) {
		fio->children.items[i].client = clients->count ? &clients->items[i] : NULL;
		code = write_job_file(order, i, job_path_of(fio, i).text, error);
	}
	for (size_t i = 0; i < fio->children.count && !code; i++)
		code = start_child(fio, i, !writes, error);
	return code;
}

void fio_free(struct fio_process *fio)
{
	g_free(fio->children.items);
}

int fio_parse_only(const struct job_order *order, const char *stem, struct error *error)
{
	const struct path path = path_of("%s%s.fio", stem[0] == '/' ? "" : "./", stem);
	const char *argv[] = { "fio", "--parse-only", path.text, NULL };
	int code = write_job_file(order, 0, path.text, error);

	return code ? code : child_run((char *const *)argv, NULL, error);
}

bool fio_is_running(struct fio_process *fio)
{
	bool is_running = false;

	for (size_t i = 0; i < fio->children.count; i++) {
		struct fio_child *child = &fio->children.items[i];

		if (child_is_running(&child->child)) {
			is_running = true;
		} else if (!child->end_ns) {
			child->end_ns = clock_ns(CLOCK_MONOTONIC);
			fio->status = fio->status ? fio->status : child->child.status;
		}
	}
	return is_running;
}

bool fio_has_lost_client(const struct fio_process *fio, uint64_t runtime_ns)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	for (size_t i = 0; i < fio->children.count; i++) {
		const struct fio_child *child = &fio->children.items[i];

		if (!child->end_ns)
			continue;
		if (child->child.status || child->end_ns - fio->start_ns < runtime_ns ||
		    (runtime_ns && now - child->end_ns > LATE_CLIENT_NS))
			return true;
	}
	return false;
}

double fio_skew_s(const struct fio_process *fio)
{
	uint64_t first_ns = UINT64_MAX, last_ns = 0;

	for (size_t i = 0; i < fio->children.count; i++) {
		first_ns = MIN(first_ns, fio->children.items[i].end_ns);
		last_ns = MAX(last_ns, fio->children.items[i].end_ns);
	}
	return (double)(last_ns - first_ns) / NS_PER_S;
}

int fio_stop(struct fio_process *fio, struct error *error)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	bool is_first = !fio->stop_ns;

	if (is_first)
		fio->stop_ns = now;
	for (size_t i = 0; i < fio->children.count; i++) {
		struct fio_child *child = &fio->children.items[i];
		pid_t pid = child->child.pid;

		if (!pid)
			continue;
		child->was_cut_short = true;
		if (is_first || now - fio->stop_ns > GRACE_NS)
			kill(pid, is_first ? SIGTERM : SIGKILL);
		if (now - fio->stop_ns > 2 * GRACE_NS)
			return error_set(
				error, -ETIMEDOUT, "io-hung",
				"fio (process %d) was killed, but its I/O does not finish: 'nvmescope diagnose' names a hung drive",
				(int)pid);
	}
	return 0;
}

static int read_child(const struct fio_process *fio, size_t index, fio_outputs *outputs,
		      struct error *error)
{
	const struct path path = path_of("%s.json", job_path_of(fio, index).text);
	int status = fio->children.items[index].child.status;
	struct json_stream *stream;
	int code = json_stream_open(&stream, path.text, BENCH_MAX_OBJECT_MIB, OWN_CHATTER, error);

	*outputs = (fio_outputs){ 0 };
	if (!code) {
		code = fio_outputs_read(stream, outputs, error);
		json_stream_close(stream);
	}
	if (code && status)
		error_set(error, code, error->id, "fio ended with status %d: %s", status,
			  error->text);
	return code;
}

/* Of all that fio printed, the first message that tells of a failure. */
static struct path reason_of(const char *error)
{
	const char *said = strstr(error, FIO_SAID);
	g_auto(GStrv) messages = g_strsplit(said ? said + strlen(FIO_SAID) : "", "; ", -1);

	for (char **message = messages; *message; message++)
		if (strstr(*message, "timeout on"))
			return path_of(SILENT);
		else if (!strstr(*message, "(g=") && !strstr(*message, "> Starting ") &&
			 strchr(*message, ':'))
			return path_of("%s", *message);
	return path_of("it sent no report");
}

/* A client that was stopped before its jobs began has no report either, but it is not lost. */
static void note_lost(struct fio_process *fio, const struct fio_child *child, const char *error)
{
	bool was_killed = child->child.status == 128 + SIGKILL && child->was_cut_short;

	if (fio->lost || (child->was_cut_short && !was_killed))
		return;
	fio->lost = child->client;
	RESULT_TEXT(fio->lost_reason, was_killed ? SILENT : reason_of(error).text);
}

int fio_collect(struct fio_process *fio, fio_outputs *outputs, struct error *error)
{
	if (!fio->children.items->client)
		return read_child(fio, 0, outputs, error);
	*outputs = (fio_outputs){ g_new0(struct fio_output, 1), 1 };
	for (size_t i = 0; i < fio->children.count; i++) {
		const struct fio_child *child = &fio->children.items[i];
		struct error failure;
		fio_outputs own;

		if (read_child(fio, i, &own, &failure)) {
			note_lost(fio, child, failure.text);
		} else {
			for (size_t k = 0; k < own.items->jobs.count; k++)
				RESULT_TEXT(own.items->jobs.items[k].client, child->client->name);
			fio_output_join(outputs->items, own.items);
		}
		fio_outputs_free(&own);
	}
	return 0;
}
