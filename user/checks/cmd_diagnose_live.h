/* SPDX-License-Identifier: MIT */
/* The running node as a source for `diagnose`. */
#pragma once

#include "checks/node_activity.h"
#include "model/source.h"
#include "trace/cmd_session.h"

/*
 * Yields a sample of the I/O in flight five times a second, and an interval every second, until
 * the duration or the command is over.
 */
struct live_source {
	struct source source;
	struct session session;

	struct window window;
	struct tracer *queues; /* the second trace */
	struct snapshot queues_at_begin;
	struct baseline baseline;
	struct strings said; /* the second trace's warnings that have been printed */
	uint64_t next_look_ns, interval_end_ns;
	bool has_begun, has_ended;
};

/* Call live_source_close() whatever the result. */
int live_source_open(struct live_source *live, const struct session_options *options);
/* As session_close(). */
int live_source_close(struct live_source *live, int result);
