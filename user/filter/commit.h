/* SPDX-License-Identifier: MIT */
/* Carries out a change that has passed its checks, in an order that is safe to be killed in. */
#pragma once

#include "filter/running.h"

struct commit {
	struct policy policy; /* borrows its listeners */
	bool enforce;
	bool swaps_policy;
	uint64_t rollback_ns;
	bool keeps_deadline; /* of the pending trial; `rollback_ns` is then the time left */
	bool swaps_program;  /* for this release's; otherwise new links get the running one */
	struct links new_links;
	/* If set, an interface that refuses does not undo the others, and adds a line here. */
	struct strings *refusals;
};

/* Whether some link has another release's program. */
bool commit_is_program_outdated(const struct running *running);

int commit_apply(struct commit *commit, struct running *running, struct error *error);
/* For a dry run: tries whether the program loads, if it would have to. */
int commit_rehearse(const struct commit *commit, const struct running *running,
		    struct error *error);
