/* SPDX-License-Identifier: MIT */
/* What the collector does with each second between scrapes: it runs the rules, and records. */
#pragma once

#include "checks/incident_tracker.h"
#include "checks/node_activity.h"
#include "export/exemplars.h"
#include "record/history_recorder.h"
#include "record/history_writer.h"
#include "sys/blocked.h"

/* Set the first three members, and zero the rest. */
struct monitor {
	const struct filter_places *places;
	uint64_t slow_over_ns;	      /* of the requests that are recorded */
	struct history_writer writer; /* its `dir` is NULL if there is no history */

	struct tracer *tracer;
	struct incident_tracker incidents;
	struct baseline baseline;
	struct node_activity activity; /* of the last ten seconds */
	struct blocked_scan scan;
	uint64_t scan_due_ns; /* for blocked threads; CLOCK_MONOTONIC */
	/* The tracer gives each finished operation once, and scrapes and seconds both need it. */
	struct operation_log for_scrape, for_second;

	struct history_recorder recorder;
	struct slow_reader *slow_reader;
	struct slow_log slow;
	uint64_t suppressed, losses; /* the reader's and the writer's counts, as last seen */
	struct exemplars exemplars;
};

/* Starts the history's writer. Adds what the history needs to the tracer's options. */
void monitor_prepare(struct monitor *monitor, struct tracer_options *tracing);
int monitor_begin(struct monitor *monitor, struct tracer *tracer, struct error *error);

/* Call ten times a second, and just before a window is read. It never waits. */
void monitor_poll(struct monitor *monitor);
/* Takes over the window since the last call, and leaves it empty. */
void monitor_add(struct monitor *monitor, struct window *window);
/* `log` is what a scrape has taken from the tracer. This adds what the seconds took before it. */
void monitor_share_operations(struct monitor *monitor, struct operation_log *log);

/* Call it before the tracer is closed. */
void monitor_close(struct monitor *monitor);
