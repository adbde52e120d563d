/* SPDX-License-Identifier: MIT */
#pragma once

#include "record/cmd_past.h"
#include "trace/cmd_session.h"
#include "why/print.h"
#include "why/timeline.h"

struct why_options {
	struct session_options session;
	struct past_options past;
	struct why_choice choice; /* its threshold is 0 unless one was given */
	const char *cgroup, *timeline_path;
	uint64_t per_second;  /* 0 unless it was given */
	struct strings saved; /* the files of --from */
};

/* Each returns as a command's `run` does. */
int why_live(const struct why_options *options);
int why_history(struct invocation *invocation, const struct why_options *options);
int why_from_files(struct invocation *invocation, const struct why_options *options);
