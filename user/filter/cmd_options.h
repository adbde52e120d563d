/* SPDX-License-Identifier: MIT */
/* The options of `filter`'s verbs, in one struct. Each verb takes a subset. */
#pragma once

#include "filter/change.h"
#include "util/command.h"

#define DEFAULT_FILTER_PLACES ((struct filter_places){ DEFAULT_PIN_DIR, DEFAULT_STATE_DIR })
/* The rows for a `struct filter_places`. `top` and `export` have them too. */
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a member's name
#define OPT_FILTER_PLACES(member, in_config)                                                    \
	OPT_TEXT("pin-dir", member.pin_dir, "DIR",                                              \
		 "where the filter is pinned (default: " DEFAULT_PIN_DIR ")",                   \
		 .is_setting = (in_config)),                                                    \
		OPT_TEXT("state-dir", member.state_dir, "DIR",                                  \
			 "where the filter is saved for boot (default: " DEFAULT_STATE_DIR ")", \
			 .file = OPTION_STATE_DIR, .is_setting = (in_config))
// NOLINTEND(bugprone-macro-parentheses)

struct filter_options {
	struct change_request request;
	bool is_generic, is_at_tc, lifts;
	struct policy policy; /* from the options; request.policy points here if one was given */
	const char *policy_path;
	struct strings allow_files;
	struct prefix *cuts;	       /* or the entries to change */
	struct connection_limit limit; /* request.limit points here if one was given */
	bool cuts_entries;
	const char *pcap_path;
	bool is_pcapng;
	uint64_t top, rate, duration_ns;
	uint64_t last_records, shown_record;
};

extern const struct option_row filter_attach_rows[], filter_reload_rows[], filter_confirm_rows[];
extern const struct option_row filter_restore_rows[], filter_detach_rows[], filter_status_rows[];
extern const struct option_row filter_watch_rows[], filter_learn_rows[], filter_explain_rows[];
extern const struct option_row filter_replay_rows[], filter_allow_rows[], filter_remove_rows[];
extern const struct option_row filter_deny_rows[], filter_log_rows[];

void filter_options_set_defaults(void *options);
int filter_options_check(struct invocation *invocation, void *own);
/* For the verbs whose operands are entries. */
int filter_options_check_entries(struct invocation *invocation, void *own);
void filter_options_free(void *own);
/* Reads the files that were named, and sets request.policy if a policy was given. */
int filter_options_load(struct filter_options *options, struct error *error);

int filter_run_status(struct invocation *invocation, void *own);
int filter_run_learn(struct invocation *invocation, void *own);
int filter_run_explain(struct invocation *invocation, void *own);
int filter_run_replay(struct invocation *invocation, void *own);
int filter_run_log(struct invocation *invocation, void *own);
int filter_run_watch(struct invocation *invocation, void *own);
