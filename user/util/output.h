/* SPDX-License-Identifier: MIT */
/*
 * Where results go: standard output, or the file of -o. A file is checked when it is opened, and
 * replaces the earlier one at the first flush. A separate process writes it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/types.h>

#include "util/error.h"
#include "util/writer.h"

enum output_kind {
	OUTPUT_STREAM,
	OUTPUT_WHOLE,
	OUTPUT_REPORT,
};

/* It must not be moved while it is open. */
struct output {
	FILE *stream;
	const char *name;

	/* For a file. */
	enum output_kind kind;
	struct writer writer;
	char *text; /* what was printed and not yet sent; of a report, all of it */
	size_t size, sent;
	bool has_begun, is_finishing, said_kept, is_nameless;
	bool has_stalled; /* the user has been told that its file system does not answer */
	bool is_behind;	  /* so much waits to be written that the next flush would wait too */
};

/*
 * `path` is NULL or "-" for standard output. After a success the file is known to be writable, so
 * open it before changing the node. A file system that does not answer is a failure.
 */
int output_open(struct output *output, const char *path, struct error *error);
/* The same, but only the owner may read the file, whatever the mode of the one that it replaces. */
int output_open_private(struct output *output, const char *path, struct error *error);
/*
 * For a file that does harm or is useless when cut short, such as a policy: it appears when it is
 * closed without an error, or an earlier one stays. `mode` is for a new one.
 */
int output_open_whole(struct output *output, const char *path, mode_t mode, struct error *error);
/*
 * For a command that changes nothing. If the file system does not answer, the command continues,
 * and shows the result on standard error too.
 */
int output_open_report(struct output *output, const char *path, struct error *error);
/*
 * For a trace, which also continues if the file system does not answer. Standard output gets a
 * writer process as well, if it is a plain file.
 */
int output_open_live(struct output *output, const char *path, struct error *error);
/* After one of the last two, waits as output_open() does. */
int output_await_open(struct output *output, struct error *error);
/* Whether output_open() would succeed. It touches nothing, and waits for no pipe's reader. */
int output_check(const char *path, struct error *error);

/* Flushes what was printed. -EPIPE means the reader has left. */
int output_flush(struct output *output, struct error *error);
/* Call between flushes: prints the writer's notices, and returns its error if it has failed. */
int output_poll(struct output *output, struct error *error);

/* What has been printed and not yet flushed will also begin each file after a log rotation. */
int output_keep_heading(struct output *output, struct error *error);
/* The same for JSON lines: the next line has `member`, and so will each new file's first line. */
int output_keep_json_member(struct output *output, const char *member, size_t size,
			    struct error *error);
/* Flushes what was printed in place of all that the file holds, unless it has been rotated. */
int output_rewrite(struct output *output, struct error *error);

/* The first half of output_close(). It returns early if the file system does not answer. */
int output_finish(struct output *output, int result, struct error *error);
/*
 * Returns `result`, or if that is 0 or -EPIPE, any failure to close: a reader that has left is no
 * error. Safe if it was never opened.
 */
int output_close(struct output *output, int result, struct error *error);

bool output_is_standard(const char *path);
/* Whether the output is a plain file that was opened by name, and not through a descriptor. */
bool output_is_named_file(const struct output *output);
/* Lines are 0, and columns 80, if it is not a terminal. */
void output_screen_size(const struct output *output, size_t *lines, size_t *columns);
