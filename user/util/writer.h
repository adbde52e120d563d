/* SPDX-License-Identifier: MIT */
/*
 * A process that writes one output file. Data is queued in shared memory, so sending never blocks,
 * and what was sent reaches the file even if the sender is killed.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/error.h"
#include "util/worker.h"

enum record_kind {
	RECORD_DATA,
	RECORD_HEADING,	    /* goes before the first data after a rotation */
	RECORD_JSON_MEMBER, /* the same, but into that line's object: ,"key":value */
	RECORD_REWRITE,	    /* see output_file_rewrite() */
};

struct writer_shared;

struct writer {
	struct worker worker;
	struct writer_shared *shared; /* NULL: there is no writer */
	int queue;
	int special; /* O_PATH, if the file has turned out to be a pipe or a device; or -1 */
	bool has_ended;
};

struct writer_state {
	int result; /* after a failure, nothing more is written */
	struct error error;
	bool is_open;
	bool is_nameless;	/* it has turned out to be a descriptor, a pipe or a device */
	uint64_t blocked_ns;	/* for how long it has slept in one piece of file work */
	uint64_t backlog_bytes; /* sent, and not yet written */
	/* NULL, or the name in its directory of the file that was renamed to .old. */
	const char *kept_as_name;
};

/* With an `fd` other than -1, `path` is only a name for messages. `mode` is for a new file. */
int writer_start(struct writer *writer, const char *path, int fd, mode_t mode, struct error *error);
/* The data that is sent after a heading or a JSON member must already contain it. */
int writer_send(struct writer *writer, enum record_kind kind, const void *bytes, size_t size);
/* Waits up to `timeout_ms` for a change. */
void writer_poll(struct writer *writer, int timeout_ms, struct writer_state *state);
/* Tells the writer that nothing more will be sent. It writes the rest, syncs the file and exits. */
void writer_finish(struct writer *writer);
/* A writer that has not exited is left to finish. */
void writer_close(struct writer *writer);
