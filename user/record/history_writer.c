// SPDX-License-Identifier: MIT
#include "record/history_writer.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "record/history_store.h"
#include "sys/access.h"
#include "util/auto_close.h"
#include "util/message.h"
#include "util/safe_path.h"

#define HUNG_NS (10 * NS_PER_S)
#define RESTART_NS (10 * NS_PER_S)
#define STOP_MS 2000
/* Incidents are few, and matter most. */
#define INCIDENT_QUEUE_BYTES (HISTORY_QUEUE_BYTES + (4U << 20))

/* The store reports a failure, when it tries again without privilege. */
static void make_dir(const char *dir)
{
	struct error ignored;

	if (!strcmp(dir, DEFAULT_HISTORY_DIR))
		safe_path_make_dir(DEFAULT_STATE_DIR, 0700, &ignored);
	safe_path_make_dir(dir, 0700, &ignored);
}

static void serve(int socket, const void *context)
{
	const struct history_writer *writer = context;
	struct history_store store;
	size_t size;
	int fd;

	prctl(PR_SET_NAME, "nvmescope-hist");
	umask(0077);
	make_dir(writer->dir);
	if (access_keep_only(CAP_DAC_READ_SEARCH))
		return;
	history_store_init(&store, writer->dir, writer->most_bytes);
	while (message_receive(socket, &size, sizeof(size), &fd) == sizeof(size)) {
		char *batch = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
		struct store_outcome outcome;

		close(fd);
		if (batch == MAP_FAILED)
			break;
		outcome = history_store_add(&store, batch, size);
		munmap(batch, size);
		message_send(socket, &outcome, sizeof(outcome), -1);
	}
	history_store_free(&store);
}

/* `error` is NULL if all is well. */
static void set_failure(struct history_writer *writer, const struct error *error)
{
	if (error && strcmp(error->id, writer->failure.id) != 0)
		writer->report(error);
	writer->failure = error ? *error : (struct error){ 0 };
}

void history_writer_start(struct history_writer *writer)
{
	struct error error;

	if (!writer->queue)
		writer->queue = g_string_new(NULL);
	writer->started_ns = clock_ns(CLOCK_MONOTONIC);
	if (worker_start(&writer->worker, serve, writer, NULL, 0, &error))
		set_failure(writer, &error);
}

bool history_writer_add(struct history_writer *writer, const struct history_record *record,
			const char *contents)
{
	const size_t most =
		record->kind == HISTORY_INCIDENT ? INCIDENT_QUEUE_BYTES : HISTORY_QUEUE_BYTES;

	if (writer->queue->len >= most) {
		writer->dropped_ns += history_record_ns(record);
		writer->has_overflowed = true;
		return false;
	}
	g_string_append_len(writer->queue, (const char *)record, sizeof(*record));
	g_string_append_len(writer->queue, contents, (gssize)record->size);
	writer->queued_ns += history_record_ns(record);
	return true;
}

static void empty_queue(struct history_writer *writer)
{
	g_string_free(writer->queue, true);
	writer->queue = g_string_new(NULL);
	writer->queued_ns = 0;
}

/* The steps in the queue need a topology that only the lost batch, or the lost process, had. */
static void lose_all(struct history_writer *writer, const struct error *cause)
{
	writer->dropped_ns += writer->queued_ns + (writer->is_busy ? writer->batch_ns : 0);
	writer->is_busy = false;
	writer->losses++;
	empty_queue(writer);
	set_failure(writer, cause);
}

static void take_answer(struct history_writer *writer, int wait_ms)
{
	struct pollfd ready = { .fd = writer->worker.socket, .events = POLLIN };
	struct store_outcome outcome;
	struct error error;

	if (!writer->worker.pid || poll(&ready, 1, wait_ms) <= 0)
		return;
	if (message_receive(ready.fd, &outcome, sizeof(outcome), NULL) != sizeof(outcome)) {
		worker_close(&writer->worker, true);
		error_set(&error, -ECHILD, "process-killed",
			  "the process that writes the history has ended; another will be started");
		lose_all(writer, &error);
		return;
	}
	writer->is_busy = false;
	writer->dropped_ns += outcome.dropped_ns;
	writer->file_bytes = outcome.bytes;
	writer->losses += outcome.result || outcome.notice.text[0] || writer->has_overflowed;
	writer->has_overflowed = false;
	if (outcome.notice.text[0])
		writer->report(&outcome.notice);
	set_failure(writer, outcome.result ? &outcome.error : NULL);
}

static void send_batch(struct history_writer *writer)
{
	const size_t size = writer->queue->len;
	auto_close int fd = -1;
	struct error error;

	if (!size || writer->is_busy || !writer->worker.pid)
		return;
	fd = memfd_create("nvmescope-history", MFD_CLOEXEC);
	if (fd < 0 || file_write(fd, writer->queue->str, size)) {
		error_no_memory(&error);
		lose_all(writer, &error);
		return;
	}
	/* If the process has ended, take_answer() finds that out. */
	message_send(writer->worker.socket, &size, sizeof(size), fd);
	writer->is_busy = true;
	writer->sent_ns = clock_ns(CLOCK_MONOTONIC);
	writer->batch_ns = writer->queued_ns;
	empty_queue(writer);
}

void history_writer_poll(struct history_writer *writer)
{
	const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct error error;

	take_answer(writer, 0);
	if (!writer->worker.pid && now_ns - writer->started_ns >= RESTART_NS)
		history_writer_start(writer);
	if (writer->is_busy && now_ns - writer->sent_ns >= HUNG_NS) {
		error_set(&error, -ETIMEDOUT, "filesystem-not-responding",
			  "the file system of %s does not answer; the history waits in memory",
			  writer->dir);
		set_failure(writer, &error);
	}
	if (!writer->sent_ns || writer->queued_ns >= HISTORY_BATCH_NS)
		send_batch(writer);
}

void history_writer_stop(struct history_writer *writer)
{
	if (!writer->queue)
		return;
	if (writer->is_busy)
		take_answer(writer, STOP_MS);
	if (!writer->is_busy) {
		send_batch(writer);
		take_answer(writer, writer->is_busy ? STOP_MS : 0);
	}
	/* It closes its end once it has closed the file and released the lock. */
	if (writer->worker.pid && !writer->is_busy && !shutdown(writer->worker.socket, SHUT_WR))
		poll(&(struct pollfd){ .fd = writer->worker.socket, .events = POLLIN }, 1, STOP_MS);
	worker_close(&writer->worker, false);
	g_string_free(g_steal_pointer(&writer->queue), true);
}
