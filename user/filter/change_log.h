/* SPDX-License-Identifier: MIT */
/*
 * Adds to the filter's log, under the filter's lock. A change's record is written before the change
 * and numbered after it. So if the command is killed, the next one can tell from the running filter
 * whether the record holds. A failure here never stops a change: it gives one warning.
 */
#pragma once

#include "filter/log_record.h"
#include "filter/running.h"
#include "util/file.h"

struct change_log {
	struct path dir;
	void (*warn)(const char *line);
	struct log_record last, planned;
	struct strings syslog_lines;
	bool has_warned;
};

struct change_log change_log_of(const char *state_dir, void (*warn)(const char *line));
/* Records what has happened without a command: a rollback, or a change that was not logged. */
void change_log_catch_up(struct change_log *log, const struct running *running);
/* Without `policy`, it stays that of the last record. `trial_ns` is 0 unless it is on trial. */
void change_log_plan(struct change_log *log, const struct policy *policy, bool enforce,
		     const struct strings *interfaces, uint64_t trial_ns);
/* Call after change_log_plan(). */
void change_log_finish(struct change_log *log, bool is_done);
/* Sends the new records to syslog, which can block: release the filter's lock first. */
void change_log_close(struct change_log *log);
