/* SPDX-License-Identifier: MIT */
/* The options, start-up and shutdown that all tracing commands share. */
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
	bool has_one_report; /* instead of one per interval */
	bool skips_health;   /* for a command that asks the drives by default */
	const char *output_path;
	char **command; /* NULL if there is none */
};

/* Option rows for a command whose options have a `struct session_options session`. */
#define OPT_DEVICE(help)                                                   \
	OPT_LIST("device", session.devices, "DEVICE", help, .letter = 'd', \
		 .file = OPTION_DEVICE_OR_FILE)
#define OPT_DURATION(help) OPT_TIME("duration", session.duration_ns, MIN_INTERVAL_NS, help)
#define OPT_NO_HEALTH \
	OPT_FLAG("no-health", session.skips_health, "do not ask the drives for their SMART logs")
#define DEVICE_HELP "trace only this disk, array, NVMe controller or mount point"

/* Copies --json, -o and the user's `-- COMMAND` from the invocation. */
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
	bool has_reported_stuck;
};

/*
 * Opens the output and attaches the hooks. It fills in the host and the selection of `tracing`. By
 * default, coverage warnings go to standard error.
 */
int session_open(struct session *session, const struct session_options *options,
		 struct tracer_options tracing);
/* Its two halves, for a command that has more to check or open before the hooks are attached. */
int session_prepare(struct session *session, const struct session_options *options);
int session_attach(struct session *session, struct tracer_options tracing);
/* Says that tracing has begun, and starts the clock and the user's command. */
int session_begin(struct session *session);

/*
 * Waits briefly, at most until the deadline, and then checks for changed disks. Returns -EPIPE if
 * the output's reader has closed it.
 */
int session_wait(struct session *session, uint64_t deadline_ns);
bool session_is_over(struct session *session);

/* Reads the counts since the previous call. The caller frees `interval`, even after a failure. */
int session_interval(struct session *session, struct snapshot *interval);

/* Also reads the I/O in flight, the slow operations and the node. Call window_free() even after a
 * failure. */
int session_window(struct session *session, enum node_detail detail, struct window *window);

/* Reports `result`, detaches, waits for the user's command, and returns the exit status. */
int session_close(struct session *session, int result);
