/* SPDX-License-Identifier: MIT */
/* Watches the running node for `diagnose`, and yields the evidence. */
#pragma once

#include "checks/live_evidence.h"
#include "trace/cmd_session.h"

struct node_watch {
	struct session session;
	struct evidence evidence;
	struct strings coverage_warnings;
	struct health health; /* at the end */

	struct tracer *queues;
	struct snapshot queues_at_begin, whole, by_queue;
	struct baseline baseline;
};

/* Returns when the duration or the command is over. Call node_watch_close() whatever the result. */
int node_watch_run(struct node_watch *watch, const struct session_options *options);
/* Prints the evidence as a recording. Fails only for memory. */
int node_watch_print(const struct node_watch *watch, FILE *stream);
/* As session_close(). */
int node_watch_close(struct node_watch *watch, int result);

/* Adds those that are new, and says them unless that has been done. */
int coverage_warnings_collect(struct strings *coverage_warnings, const struct strings *more,
			      bool were_said);
