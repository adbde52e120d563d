/* SPDX-License-Identifier: MIT */
/* The output of `trace --json` as a source. It needs no privilege and nothing of this machine. */
#pragma once

#include "model/source.h"
#include "record/read_interval.h"
#include "util/json_stream.h"

/* Lines are read one at a time, so only a line's length is limited. */
#define RECORDING_MAX_LINE_MIB 64

/* A source that yields a window for each line. A recording without a line is an error. */
struct recording {
	struct source source;

	struct json_stream *stream;
	struct window line; /* its node, features and warnings carry over from line to line */
	size_t interval_count;
	uint64_t begin_unix_ns, end_unix_ns, span_ns;
	struct unknowns unknowns;
	struct json_object *inferred; /* see recording_infer_disks() */
	bool has_topology, is_from_diagnose;
	size_t holes_before_last; /* holes in the file before the last yielded interval */
	size_t overlap_count;
	size_t backward_line; /* the first line at which the time goes back, or 0 */
};

/*
 * `path` may be gzipped, a pipe, or "-" for standard input. Call recording_close() whatever the
 * result.
 */
int recording_open(struct recording *recording, const char *path, struct error *error);
/* Like recording_open(), but takes ownership of an open stream. */
void recording_adopt(struct recording *recording, struct json_stream *stream);
void recording_close(struct recording *recording);

/* Reads a line into `recording->line`. It needs no stream, so the history uses it too. */
void recording_read_window(struct recording *recording, const struct field *line);

/* Fails if the line is from a later release, whose format this one cannot read. */
void recording_check_schema(const struct field *line);
