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
	struct links new_links;
};

/* Also puts this release's program on every link, and says whether any had another. */
int commit_apply(struct commit *commit, struct running *running, bool *upgraded,
		 struct error *error);
/* For a dry run: tries whether the program loads, if it would have to. */
int commit_rehearse(const struct running *running, bool *would_upgrade, struct error *error);
