/* SPDX-License-Identifier: MIT */
/* The slow operations of a trace that has FEATURE_WHY, explained. */
#pragma once

#include "model/operation_log.h"
#include "model/tcp_tracker.h"
#include "sys/selection.h"
#include "trace/hooks.h"
#include "util/clock.h"

#define DEFAULT_WHY_OVER_NS (10 * NS_PER_MS)

/* Which operations are wanted. All zeros is those of any process over DEFAULT_WHY_OVER_NS. */
struct why_choice {
	uint64_t over_ns;
	uint64_t cgroup; /* an id; its descendants count too */
	uint32_t pids[MAX_WATCHED_PIDS];
	uint32_t pid_count;
};

struct why_settings why_settings_of(const struct why_choice *choice,
				    const struct selection *selection);

/* All must outlive the reader. */
struct why_sources {
	const struct host *host;
	const struct selection *selection;
	const struct why_settings *settings;
	struct hook *const *hooks;
	const struct tcp_tracker *tcp;
};

struct why_reader;

int why_reader_open(struct why_reader **reader, struct why_sources sources, struct error *error);
/* Accepts NULL. */
void why_reader_close(struct why_reader *reader);

/* From now on, `take` also gets each finished operation that goes into the log. */
void why_reader_listen(struct why_reader *reader, operation_taker *take, void *context);
/* Call ten times a second. */
void why_reader_poll(struct why_reader *reader);
/* True once for each path that has begun to take commands. Read the disks and TCP before the poll.
 */
bool why_reader_sees_new_path(struct why_reader *reader);
/* Call after the host's disks have been read again. */
void why_reader_note_rescan(struct why_reader *reader);

/* Fills in what has finished since the last call. The log must be empty. */
void why_reader_take_finished(struct why_reader *reader, struct operation_log *log);
/*
 * Fills in what is waiting now, and has been for longer than `least_ns` and the threshold. `take`
 * may be NULL; it gets those operations, the oldest first.
 */
void why_reader_read_waiting(struct why_reader *reader, uint64_t least_ns,
			     struct operation_log *log, operation_taker *take, void *context);
