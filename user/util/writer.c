// SPDX-License-Identifier: MIT
#include "util/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "util/file.h"
#include "util/message.h"
#include "util/output_file.h"
#include "util/text.h"

/* As often as ext4 commits by itself, so that a trace adds few flushes to what it measures. */
#define SYNC_NS (5 * NS_PER_S)
#define SYNC_POLL_MS 1000
#define LINE_END "}\n"

/*
 * The memory that the sender and the writer share. The socket only wakes the other side. Each text
 * is set once, before the flag or result that announces it.
 */
struct writer_shared {
	_Atomic uint64_t sent_bytes, written_bytes; /* offsets in the queue */
	_Atomic uint64_t busy_since_ns;		    /* 0 while it waits for the sender */
	_Atomic int result;
	_Atomic bool is_open, is_nameless, kept_earlier, is_finished;
	struct error error;
	char name[NAME_MAX + 1];
};

struct record {
	uint64_t kind, size;
};

struct job {
	const char *path;
	int fd, queue;
	mode_t mode;
	struct writer_shared *shared;
};

struct writer_process {
	const struct job *job;
	int socket;
	struct output_file file;
	GString *heading;
	bool is_json, data_holds_heading;
	uint64_t sync_due_ns; /* 0: all is synced */
	struct error error;
	int refusal; /* why the requested file was refused, if `rescue_path` is written instead */
	struct path rescue_path;
};

static void insert_heading(const struct writer_process *process, GString *data)
{
	const size_t end = strlen(LINE_END);
	const size_t position = process->is_json && data->len > end ? data->len - end : 0;

	g_string_insert_len(data, (gssize)position, process->heading->str,
			    (gssize)process->heading->len);
}

static int write_data(struct writer_process *process, GString *data)
{
	struct writer_shared *shared = process->job->shared;
	int result;

	if (output_file_follow_rotation(&process->file) && !process->data_holds_heading)
		insert_heading(process, data);
	process->data_holds_heading = false;
	result = output_file_append(&process->file, data->str, data->len, &process->error);
	if (process->file.kept_earlier && !shared->kept_earlier) {
		text_copy(shared->name, sizeof(shared->name), process->file.place.name);
		shared->kept_earlier = true;
	}
	return result;
}

static int take_record(struct writer_process *process, enum record_kind kind, GString *bytes)
{
	if (kind == RECORD_HEADING || kind == RECORD_JSON_MEMBER) {
		g_string_truncate(process->heading, 0);
		g_string_append_len(process->heading, bytes->str, (gssize)bytes->len);
		process->is_json = kind == RECORD_JSON_MEMBER;
		process->data_holds_heading = true;
		return 0;
	}
	if (!process->sync_due_ns)
		process->sync_due_ns = clock_ns(CLOCK_MONOTONIC) + SYNC_NS;
	if (kind == RECORD_DATA)
		return write_data(process, bytes);
	return output_file_rewrite(&process->file, bytes->str, bytes->len, &process->error);
}

static int write_next(struct writer_process *process)
{
	struct writer_shared *shared = process->job->shared;
	const int queue = process->job->queue;
	off_t offset = (off_t)shared->written_bytes;
	g_autoptr(GString) bytes = g_string_new(NULL);
	struct record record;
	int result;

	if (pread(queue, &record, sizeof(record), offset) != sizeof(record))
		return error_no_memory(&process->error);
	offset += (off_t)sizeof(record);
	g_string_set_size(bytes, record.size);
	if (pread(queue, bytes->str, record.size, offset) == (ssize_t)record.size)
		result = take_record(process, (enum record_kind)record.kind, bytes);
	else
		result = error_no_memory(&process->error);
	offset += (off_t)record.size;
	fallocate(queue, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, offset);
	shared->written_bytes = (uint64_t)offset;
	return result;
}

static int catch_up(struct writer_process *process, bool is_last)
{
	struct writer_shared *shared = process->job->shared;

	while (shared->written_bytes < shared->sent_bytes) {
		int result;

		shared->busy_since_ns = clock_ns(CLOCK_MONOTONIC);
		result = write_next(process);
		if (result)
			return result;
	}
	if (!process->sync_due_ns || (!is_last && clock_ns(CLOCK_MONOTONIC) < process->sync_due_ns))
		return 0;
	shared->busy_since_ns = clock_ns(CLOCK_MONOTONIC);
	process->sync_due_ns = 0;
	return output_file_sync(&process->file, &process->error);
}

/* Returns false once the sender has finished or died. */
static bool await_sender(const struct writer_process *process)
{
	struct pollfd ready = { .fd = process->socket, .events = POLLIN };
	char byte;

	process->job->shared->busy_since_ns = 0;
	return poll(&ready, 1, process->sync_due_ns ? SYNC_POLL_MS : -1) <= 0 ||
	       message_receive(process->socket, &byte, 1, NULL) > 0;
}

/*
 * The file was refused after the command had stopped waiting for the check. Its results go to
 * PATH.PID, so that they are not lost.
 */
static int open_rescue_file(struct writer_process *process, int refusal)
{
	struct error unneeded;

	output_file_close(&process->file);
	process->rescue_path = path_of("%s.%d", process->job->path, (int)getpid());
	if (output_file_open(&process->file, process->rescue_path.text, process->job->mode,
			     &unneeded))
		return refusal;
	process->refusal = refusal;
	WRITE(process->error.text, "; the results are in %s", process->rescue_path.text);
	return 0;
}

static int open_file(struct writer_process *process)
{
	const struct job *job = process->job;
	int result;

	if (job->fd >= 0) {
		output_file_adopt(&process->file, job->path, job->fd);
		return 0;
	}
	result = output_file_open(&process->file, job->path, job->mode, &process->error);
	if (result && job->shared->sent_bytes)
		return open_rescue_file(process, result);
	return result;
}

static int open_and_write(struct writer_process *process)
{
	struct writer_shared *shared = process->job->shared;
	int result = open_file(process);

	if (result)
		return result;
	if (process->file.is_special)
		message_send(process->socket, "", 1, process->file.fd);
	shared->is_nameless = process->file.place.dir < 0;
	shared->is_open = true;
	message_send(process->socket, "", 1, -1);

	while (await_sender(process)) {
		result = catch_up(process, false);
		if (result)
			return result;
	}
	return catch_up(process, true);
}

static void serve(int socket, const void *context)
{
	const struct job *job = context;
	struct writer_shared *shared = job->shared;
	g_autoptr(GString) heading = g_string_new(NULL);
	struct writer_process process = { .job = job, .socket = socket, .heading = heading };
	int result = open_and_write(&process);

	shared->busy_since_ns = clock_ns(CLOCK_MONOTONIC);
	output_file_close(&process.file);
	shared->error = process.error;
	shared->result = result ? result : process.refusal;
	shared->is_finished = true;
}

int writer_start(struct writer *writer, const char *path, int fd, mode_t mode, struct error *error)
{
	const struct job job = { path, fd, memfd_create("output", MFD_CLOEXEC), mode,
				 mmap(NULL, sizeof(*job.shared), PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_ANONYMOUS, -1, 0) };
	const int kept[] = { job.queue, fd };
	int result;

	*writer = (struct writer){ .shared = job.shared, .queue = job.queue, .special = -1 };
	if (job.queue < 0 || job.shared == MAP_FAILED) {
		result = error_set(error, -errno, "cannot-write", "cannot write to %s: %s", path,
				   strerror(errno));
	} else {
		job.shared->busy_since_ns = clock_ns(CLOCK_MONOTONIC);
		result = worker_start(&writer->worker, serve, &job, kept, 2, error);
	}
	if (result)
		writer_close(writer);
	return result;
}

int writer_send(struct writer *writer, enum record_kind kind, const void *bytes, size_t size)
{
	const struct record record = { kind, size };
	int result;

	if (lseek(writer->queue, (off_t)writer->shared->sent_bytes, SEEK_SET) < 0)
		return -errno;
	result = file_write(writer->queue, &record, sizeof(record));
	if (result)
		return result;
	result = file_write(writer->queue, bytes, size);
	if (result)
		return result;
	writer->shared->sent_bytes += sizeof(record) + size;
	/* If the socket is full, the writer already has messages that will wake it. */
	message_send(writer->worker.socket, "", 1, -1);
	return 0;
}

static void take_messages(struct writer *writer, int timeout_ms)
{
	struct pollfd ready = { .fd = writer->worker.socket, .events = POLLIN };

	for (; !writer->has_ended && poll(&ready, 1, timeout_ms) > 0; timeout_ms = 0) {
		char byte;
		int fd;

		writer->has_ended = message_receive(ready.fd, &byte, 1, &fd) < 0;
		if (fd >= 0)
			writer->special = fd;
	}
}

void writer_poll(struct writer *writer, int timeout_ms, struct writer_state *state)
{
	const struct writer_shared *shared = writer->shared;
	uint64_t since_ns;

	take_messages(writer, timeout_ms);
	*state = (struct writer_state){ .is_open = shared->is_open, .result = shared->result };
	/* The descriptor of a special file was sent before is_open was set. */
	take_messages(writer, 0);
	if (writer->has_ended)
		state->result = shared->result;
	if (state->result)
		state->error = shared->error;
	else if (writer->has_ended && !shared->is_finished)
		state->result = error_set(&state->error, -EIO, "cannot-write",
					  "the process that wrote the output was killed");
	state->is_nameless = shared->is_nameless;
	state->backlog_bytes = shared->sent_bytes - shared->written_bytes;
	state->kept_as_name = shared->kept_earlier ? shared->name : NULL;
	since_ns = shared->busy_since_ns;
	if (since_ns && !writer->has_ended && worker_is_asleep(&writer->worker) &&
	    since_ns == shared->busy_since_ns)
		state->blocked_ns = clock_ns(CLOCK_MONOTONIC) - since_ns;
}

void writer_finish(struct writer *writer)
{
	shutdown(writer->worker.socket, SHUT_WR);
}

void writer_close(struct writer *writer)
{
	worker_close(&writer->worker, writer->has_ended);
	if (writer->shared != MAP_FAILED)
		munmap(writer->shared, sizeof(*writer->shared));
	if (writer->queue >= 0)
		close(writer->queue);
	if (writer->special >= 0)
		close(writer->special);
	*writer = (struct writer){ 0 };
}
