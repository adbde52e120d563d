/* SPDX-License-Identifier: MIT */
/* Applies a change that has passed its checks. The process may safely be killed at any step. */
#pragma once

#include "filter/running.h"

struct commit {
	struct policy policy; /* borrows its listeners */
	bool enforce;
	bool swaps_policy;
	uint64_t rollback_ns;
	bool keeps_deadline; /* of the pending trial; `rollback_ns` is then the time left */
	bool swaps_program;  /* to this release's; otherwise new links get the running program */
	bool moves_first;    /* in front of other programs at tc ingress */
	struct links new_links;
	/* If set, a failure to attach to one interface adds a line here, and the others stay. */
	struct strings *refusals;
};

/* Whether some link has another release's program. */
bool commit_is_program_outdated(const struct running *running);

int commit_apply(struct commit *commit, struct running *running, struct error *error);
/* For a dry run: checks that the program loads, if the change would have to load it. */
int commit_dry_run(const struct commit *commit, const struct running *running, struct error *error);
