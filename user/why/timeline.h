/* SPDX-License-Identifier: MIT */
/* Operations as Trace Event JSON, which Perfetto and Chrome open. It is written as they come. */
#pragma once

#include <glib.h>
#include <stdio.h>

#include "model/operation.h"

struct event_timeline {
	FILE *stream;
	uint64_t begin_unix_ns; /* its time 0; what began earlier is cut off there */
	GHashTable *processes;	/* by PID: a GArray of its tracks */
	uint64_t event_count, flow_count;
	uint32_t track_count;
};

void event_timeline_begin(struct event_timeline *timeline, FILE *stream, uint64_t begin_unix_ns);
void event_timeline_add(struct event_timeline *timeline, const struct operation *operation);
/* Does nothing if it has not begun. */
void event_timeline_end(struct event_timeline *timeline);
