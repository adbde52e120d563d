/* SPDX-License-Identifier: MIT */
/* The output of `trace --json`, read back. It needs no privilege and nothing of this machine. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "model/snapshot.h"
#include "trace/health.h"
#include "trace/tracer.h"
#include "util/error.h"
#include "util/field.h"
#include "util/json_stream.h"

/* Lines are read one at a time, so only these limit a recording, and its length does not. */
#define RECORDING_MAX_LINE_MIB 64
#define RECORDING_MAX_ROWS 200000 /* different ones: about 3 KiB of memory each */
#define RECORDING_MAX_DISKS 4096

/* Everything describes the intervals that have been read so far. */
struct recording {
	struct snapshot total; /* their sum, with what was in flight at the end of the last */
	size_t interval_count;
	uint64_t begin_unix_ns;
	struct health health; /* at the end of the last */
	struct strings notes; /* sentences on what could not be read, such as a cut: show them */

	/* The line's member "diagnose", or NULL; only while a visitor is called. */
	const struct field *diagnose;

	/* The parts of recording_topology(). */
	struct host host; /* names and present disks only: there is no sysfs below it */
	struct traced_disks
		traced; /* keeps the disks that are gone; its features have the groups seen */
	struct strings coverage_warnings; /* of any interval */
	uint32_t measured; /* a stage other than `device` shows only by having had a row */
};

/* Called for each interval, once the recording includes it. A failure ends the reading. */
struct recording_visitor {
	int (*visit)(void *context, const struct recording *recording,
		     const struct snapshot *interval, struct error *error);
	void *context;
};

/*
 * `path` may be gzipped, a pipe, or "-" for standard input; `visitor` may be NULL. Success means at
 * least one interval. Call recording_free() whatever the result.
 */
int recording_read(const char *path, const struct recording_visitor *visitor,
		   struct recording *recording, struct error *error);
int recording_read_stream(struct json_stream *stream, const struct recording_visitor *visitor,
			  struct recording *recording, struct error *error);
void recording_free(struct recording *recording);

struct topology recording_topology(const struct recording *recording);
