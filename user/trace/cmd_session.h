/* SPDX-License-Identifier: MIT */
/* What the commands that trace have in common: their options, their start and their end. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sys/access.h"
#include "trace/live_window.h"
#include "util/child.h"
#include "util/command.h"
#include "util/output.h"

#define NEVER UINT64_MAX
#define MIN_INTERVAL_NS (10 * NS_PER_MS)
/* What `slow` traces. */
#define SLOW_FEATURES \
	(BIT(FEATURE_SLOW) | BIT(STAGE_DEVICE) | BIT(STAGE_QUEUE) | BIT(STAGE_COMPLETE))

struct session_options {
	struct strings devices;
	uint64_t duration_ns; /* 0: no limit */
	bool as_json;
	bool has_one_report; /* and not a stream of them */
	const char *output_path;
	char **command; /* NULL if there is none */
};

/* Rows for a command whose options have a `struct session_options session`. */
#define OPT_DEVICE(help)                                                   \
	OPT_LIST("device", session.devices, "DEVICE", help, .letter = 'd', \
		 .file = OPTION_DEVICE_OR_FILE)
#define OPT_DURATION(help) OPT_TIME("duration", session.duration_ns, MIN_INTERVAL_NS, help)
#define DEVICE_HELP "trace only this disk, array, NVMe controller or mount point"

/* Takes --json, -o and the user's command. */
void session_options_take(struct session_options *options, const struct invocation *invocation);

struct session {
	const struct session_options *options;
	struct host host;
	struct selection selection;
	struct tracer *tracer;
	struct output output;
	struct child child;
	struct error error;
	struct snapshot last; /* cumulative, at the previous interval's end */
	uint64_t begin_ns, end_ns;
	bool said_stuck;
};

/* Attaches; the host and selection of `tracing` are filled in here, and coverage warnings are
 * printed by default.
 */
int session_open(struct session *session, const struct session_options *options,
		 struct tracer_options tracing);
/* Says that tracing has begun, and starts the clock and the user's command. */
int session_begin(struct session *session);

/* Follows the disks for a moment, at most until the deadline. -EPIPE: the reader has left. */
int session_wait(struct session *session, uint64_t deadline_ns);
bool session_is_over(struct session *session);

/* What has happened since the last call. The caller frees it, whatever the result. */
int session_interval(struct session *session, struct snapshot *interval);

/* The same, with what is in flight and the node. Call window_free() whatever the result. */
int session_window(struct session *session, enum node_detail detail, struct window *window);

/* Reports `result`, detaches, waits for the user's command, and returns the exit status. */
int session_close(struct session *session, int result);
