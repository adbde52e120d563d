/* SPDX-License-Identifier: MIT */
/* Benchmarks from files: our results, or anyone's fio output. */
#pragma once

#include "bench/run.h"
#include "util/file.h"
#include "util/json_build.h"
#include "util/json_stream.h"
#include "util/paths.h"

#define BENCH_MAX_OBJECT_MIB 64

enum input_kind {
	INPUT_OTHER,
	INPUT_FIO,
	INPUT_RESULTS,
};

/* Finds the kind of input from its beginning, without consuming any of it. */
int input_kind_of(struct json_stream *stream, enum input_kind *kind, struct error *error);
/* The file to read for `path`, which may be a directory of results. */
struct path input_path(const char *path);

/* Both append, and name the runs after `source`. Call benchmarks_free() whatever the result. */
int benchmarks_read_stream(struct benchmarks *benchmarks, struct json_stream *stream,
			   enum input_kind kind, const char *source, struct error *error);
int benchmarks_read(struct benchmarks *benchmarks, const char *source, struct error *error);

void benchmarks_add_json(struct json document, const struct benchmarks *benchmarks);
