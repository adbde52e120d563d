/* SPDX-License-Identifier: MIT */
/* A change in progress, shared by the files that plan it and warn of it. */
#pragma once

#include "filter/change.h"
#include "filter/commit.h"
#include "filter/saved.h"

struct change {
	const struct change_request *request;
	struct running running;
	struct saved saved;
	struct network network;
	struct policy blank;
	struct listener completed; /* borrows its ports and its allowlist */
	struct commit commit;
	bool policy_differs;
	struct strings absent;	 /* saved interfaces that do not exist */
	struct strings refusals; /* why the filter cannot be restored on others */
};

bool change_ends_on_trial(const struct change *change);

/* Refuses to begin dropping frames that are for other machines. */
int change_check_forwarding(const struct change *change, struct error *error);
void change_warn_beforehand(const struct change *change);
void change_warn_of_bypasses(const struct change *change, const struct bypasses *bypasses);
