// SPDX-License-Identifier: MIT
#include "util/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/command.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/output_check.h"
#include "util/signals.h"

#define POLL_MS 100
#define MAX_BACKLOG_BYTES (64ULL << 20)
/* After a request to stop, we no longer wait for a write that has taken this long. */
#define STOP_LIMIT_NS (5 * NS_PER_S)

static int write_error(const struct output *output, int code, struct error *error)
{
	return error_set(error, -code, "cannot-write", "cannot write to %s: %s", output->name,
			 strerror(code));
}

bool output_is_standard(const char *path)
{
	return !path || !strcmp(path, "-");
}

bool output_is_named_file(const struct output *output)
{
	return output->writer.shared && !output->is_nameless;
}

/* If `path` is a link, the file's own name differs from the name that was given. */
static void say_kept(const char *path, const char *name)
{
	const char *last = strrchr(path, '/');
	struct error line;

	if (!strcmp(last ? last + 1 : path, name))
		error_set_text(&line, "the earlier %s is kept as %s" OLD_SUFFIX, path, path);
	else
		error_set_text(&line,
			       "the earlier %s is kept as %s" OLD_SUFFIX
			       ", next to the link's target",
			       path, name);
	say(line.text);
}

static int poll_writer(struct output *output, int timeout_ms, struct writer_state *state,
		       struct error *error)
{
	writer_poll(&output->writer, timeout_ms, state);
	if (state->kept_as_name && !output->said_kept) {
		say_kept(output->name, state->kept_as_name);
		output->said_kept = true;
	}
	if (state->blocked_ns >= WORKER_NOTICE_NS && !output->has_stalled) {
		worker_say_waiting(output->name);
		output->has_stalled = true;
	}
	output->is_nameless = state->is_nameless;
	output->is_behind = state->backlog_bytes > MAX_BACKLOG_BYTES;
	if (state->result)
		*error = state->error;
	return state->result;
}

int output_poll(struct output *output, struct error *error)
{
	struct writer_state state;

	return output->writer.shared ? poll_writer(output, 0, &state, error) : 0;
}

/* Returns -ETIMEDOUT after `limit_ns`, and leaves the writer running. */
static int await_open(struct output *output, uint64_t limit_ns, struct error *error)
{
	struct writer_state state = { 0 };

	for (int timeout_ms = 0; !state.is_open; timeout_ms = POLL_MS) {
		int result;

		if (state.blocked_ns >= limit_ns)
			return worker_time_out(output->name, error);
		result = poll_writer(output, timeout_ms, &state, error);
		if (result)
			return result;
	}
	return 0;
}

int output_await_open(struct output *output, struct error *error)
{
	return output->writer.shared ? await_open(output, WORKER_LIMIT_NS, error) : 0;
}

/* Stops a writer that has nothing to write. It only has to remove its temporary file. */
static void stop_idle_writer(struct output *output)
{
	struct writer_state state = { 0 };

	writer_finish(&output->writer);
	while (!output->writer.has_ended && state.blocked_ns < WORKER_NOTICE_NS)
		writer_poll(&output->writer, POLL_MS, &state);
	writer_close(&output->writer);
}

/* This process writes to a pipe or a device itself, as it does to standard output. */
static int open_special(struct output *output, struct error *error)
{
	int fd = file_reopen(output->writer.special, O_WRONLY);

	stop_idle_writer(output);
	if (fd < 0)
		return write_error(output, -fd, error);
	output->stream = fdopen(fd, "w");
	memory_require(output->stream);
	return 0;
}

/* With `may_be_late`, it is no error if the file system does not answer. */
static int open_file(struct output *output, int fd, mode_t mode, bool may_be_late,
		     struct error *error)
{
	int result = writer_start(&output->writer, output->name, fd, mode, error);

	if (result)
		return result;
	result = await_open(output, may_be_late ? WORKER_NOTICE_NS : WORKER_LIMIT_NS, error);
	if (result == -ETIMEDOUT && may_be_late && !output->writer.has_ended)
		result = 0;
	if (result) {
		stop_idle_writer(output);
		return result;
	}
	if (output->writer.special >= 0)
		return open_special(output, error);
	output->stream = open_memstream(&output->text, &output->size);
	memory_require(output->stream);
	return 0;
}

static int open_any(struct output *output, const char *path, enum output_kind kind, mode_t mode,
		    bool may_be_late, struct error *error)
{
	*output = (struct output){ .name = path, .kind = kind };
	if (!output_is_standard(path))
		return open_file(output, -1, mode, may_be_late, error);
	*output = (struct output){ .stream = stdout, .name = "standard output" };
	/* Buffer whole reports, not lines, so that a terminal shows each report at once. */
	setvbuf(stdout, NULL, _IOFBF, 0);
	return 0;
}

int output_open(struct output *output, const char *path, struct error *error)
{
	return open_any(output, path, OUTPUT_STREAM, 0666, false, error);
}

int output_open_private(struct output *output, const char *path, struct error *error)
{
	return open_any(output, path, OUTPUT_STREAM, 0600, false, error);
}

int output_open_whole(struct output *output, const char *path, mode_t mode, struct error *error)
{
	return open_any(output, path, OUTPUT_WHOLE, mode, false, error);
}

int output_open_report(struct output *output, const char *path, struct error *error)
{
	return open_any(output, path, OUTPUT_REPORT, 0666, true, error);
}

int output_open_live(struct output *output, const char *path, struct error *error)
{
	struct stat status;

	if (!output_is_standard(path) || fstat(STDOUT_FILENO, &status) || !S_ISREG(status.st_mode))
		return open_any(output, path, OUTPUT_STREAM, 0666, true, error);
	*output = (struct output){ .name = "standard output" };
	return open_file(output, STDOUT_FILENO, 0, true, error);
}

int output_check(const char *path, struct error *error)
{
	struct output output = { .name = path };
	int result;

	if (output_is_standard(path))
		return 0;
	result = writer_start(&output.writer, path, -1, 0600, error);
	if (result)
		return result;
	result = output_await_open(&output, error);
	stop_idle_writer(&output);
	return result;
}

static int send_record(struct output *output, enum record_kind kind, const char *bytes, size_t size,
		       struct error *error)
{
	int result = writer_send(&output->writer, kind, bytes, size);

	return result ? write_error(output, -result, error) : 0;
}

static int send_printed(struct output *output, enum record_kind kind, struct error *error)
{
	int result = 0;

	if (output->size > output->sent || !output->has_begun)
		result = send_record(output, kind, output->text + output->sent,
				     output->size - output->sent, error);
	output->has_begun = true;
	if (output->kind == OUTPUT_STREAM)
		rewind(output->stream);
	else
		output->sent = output->size;
	return result;
}

static int flush_stream(struct output *output, struct error *error)
{
	/* After an earlier failed write, fflush() may succeed; errno is then from that write. */
	if (fflush(output->stream) || ferror(output->stream))
		return write_error(output, errno ? errno : EIO, error);
	return 0;
}

static int flush_as(struct output *output, enum record_kind kind, struct error *error)
{
	int result = flush_stream(output, error);
	struct writer_state state;

	if (result || !output->writer.shared || output->kind == OUTPUT_WHOLE)
		return result;
	result = poll_writer(output, 0, &state, error);
	while (!result && output->is_behind && !signals_stop_requested())
		result = poll_writer(output, POLL_MS, &state, error);
	return result ? result : send_printed(output, kind, error);
}

int output_flush(struct output *output, struct error *error)
{
	return flush_as(output, RECORD_DATA, error);
}

int output_rewrite(struct output *output, struct error *error)
{
	return flush_as(output, RECORD_REWRITE, error);
}

int output_keep_heading(struct output *output, struct error *error)
{
	int result;

	if (!output->writer.shared)
		return 0;
	result = flush_stream(output, error);
	if (result || output->size == output->sent)
		return result;
	return send_record(output, RECORD_HEADING, output->text + output->sent,
			   output->size - output->sent, error);
}

int output_keep_json_member(struct output *output, const char *member, size_t size,
			    struct error *error)
{
	return output->writer.shared ? send_record(output, RECORD_JSON_MEMBER, member, size, error)
				     : 0;
}

static int send_rest(struct output *output, struct error *error)
{
	int result = flush_stream(output, error);

	if (result)
		return result;
	return send_printed(output, RECORD_DATA, error);
}

int output_finish(struct output *output, int result, struct error *error)
{
	struct writer_state state = { 0 };
	struct error failure;

	if (result == -EPIPE)
		result = 0;
	if (!output->writer.shared || output->is_finishing)
		return result;
	output->is_finishing = true;
	if (!result)
		result = send_rest(output, error);
	writer_finish(&output->writer);
	while (!output->writer.has_ended && state.blocked_ns < WORKER_NOTICE_NS)
		poll_writer(output, POLL_MS, &state, &failure);
	return result;
}

static int await_end(struct output *output, struct error *error)
{
	struct writer_state state;
	int result = poll_writer(output, 0, &state, error);

	if (!output->writer.has_ended && output->kind == OUTPUT_REPORT && output->sent) {
		say("meanwhile, this is the result:");
		fwrite(output->text, 1, output->sent, stderr);
	}
	while (!output->writer.has_ended) {
		if (signals_stop_requested() && state.blocked_ns >= STOP_LIMIT_NS)
			return error_set(
				error, -ETIMEDOUT, "filesystem-not-responding",
				"%s is not on disk yet: process %d will finish it when its file system answers",
				output->name, output->writer.worker.pid);
		result = poll_writer(output, POLL_MS, &state, error);
	}
	return result;
}

int output_close(struct output *output, int result, struct error *error)
{
	result = output_finish(output, result, error);
	if (output->writer.shared) {
		struct error failure;
		int ended = output->has_begun && !result ? await_end(output, &failure) : 0;

		if (ended) {
			result = ended;
			*error = failure;
		}
		writer_close(&output->writer);
	}
	if (output->stream && output->stream != stdout && fclose(output->stream) && !result)
		result = write_error(output, errno, error);
	free(output->text);
	output->stream = NULL;
	output->text = NULL;
	return result;
}

void output_screen_size(const struct output *output, size_t *lines, size_t *columns)
{
	struct winsize size = { 0 };

	ioctl(fileno(output->stream), TIOCGWINSZ, &size);
	*lines = size.ws_row;
	*columns = size.ws_col ? size.ws_col : 80;
}
