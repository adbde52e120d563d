/* SPDX-License-Identifier: MIT */
/* Runs the governor for one sync of one array, for `array rebuild` and `array scrub`. */
#pragma once

#include "array/print_rebuild.h"
#include "array/sync_limits.h"
#include "trace/cmd_session.h"

struct pacing_options {
	struct governor governor;
	uint64_t interval_ns;
};

/* Set the first group, and zero the rest. */
struct rebuild {
	struct pacing_options options;
	bool waits;
	const char
		*only_action; /* if not NULL, pacing ends when md turns to another kind of sync */
	/* If not NULL: called once the limits are set, and again just before they are restored. */
	int (*begin)(struct rebuild *rebuild, struct error *error);
	int (*end)(struct rebuild *rebuild, struct error *error);
	void *context;

	const struct disk *array;
	struct journal journal;
	struct watchdog watchdog;
	struct sync_speeds limits;
	struct session session;
	struct rebuild_summary summary;
	struct histogram at_last_line;
	uint64_t next_line_ns, done_bytes, total_bytes;
	uint64_t member_bytes;
	uint32_t idle_ticks;
	bool has_begun;
	bool was_idle; /* at any time since the limits were set */
};

#define DEFAULT_PACING                                                              \
	{                                                                           \
		.governor.bounds = { 20000, 5000000 }, .interval_ns = 10 * NS_PER_S \
	}
option_parser pacing_parse_speed;
/* clang-format off */
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a member's name
#define OPT_PACING(member, p99_help) \
	OPT_LATENCY("p99", member.governor.target_ns, 1000, p99_help), \
	OPT_CUSTOM("floor", member.governor.bounds.least, "KIB_PER_S", pacing_parse_speed, \
		   "the lowest speed, whatever the latency (default: 20000)"), \
	OPT_CUSTOM("ceiling", member.governor.bounds.most, "KIB_PER_S", pacing_parse_speed, \
		   "the highest speed (default: 5000000)"), \
	OPT_TIME("interval", member.interval_ns, GOVERNOR_TICK_NS, "time between progress lines (default: 10s)")
// NOLINTEND(bugprone-macro-parentheses)
/* clang-format on */

int pacing_check_options(struct invocation *invocation, const struct pacing_options *options);
bool sync_is_running(const char *action);
/* Returns when the sync has ended or a stop is requested, and fills `rebuild->summary`. */
int pacing_run(struct invocation *invocation, struct rebuild *rebuild, const struct disk *array);
