/* SPDX-License-Identifier: MIT */
/* A change in progress, shared by the files that plan, check, save and warn about it. */
#pragma once

#include "filter/change.h"
#include "filter/change_log.h"
#include "filter/commit.h"
#include "filter/cut.h"
#include "filter/saved.h"

struct change {
	const struct change_request *request;
	struct running running;
	struct saved saved;
	struct network network;
	struct policy own_policy; /* the default one, or the running one with changed entries */
	struct change_log log;
	struct listener merged_listener; /* borrows the ports and allowlist of two policies */
	struct commit commit;
	struct strings absent;	 /* saved interfaces that do not exist */
	struct strings refusals; /* why the filter cannot be restored on other interfaces */
};

bool change_stops_enforcing(const struct change_request *request);
bool change_ends_on_trial(const struct change *change);
bool change_affects_traffic(const struct change *change);
bool change_closes_connections(const struct change *change);
struct cut change_cut(const struct change *change);

/* The steps, in the order in which they run. change_save() follows the commit. */
int change_plan_links(struct change *change, struct error *error);
int change_plan_policy(struct change *change, struct error *error);
/* Also reads `change->network`, and counts in `outcome` the connections that --cut would close. */
int change_check(struct change *change, struct change_outcome *outcome, struct error *error);
/* In a dry run, it only finds out whether there is anything to save. */
int change_save(struct change *change, bool *has_changed, struct error *error);

/* Refuses a change that would begin dropping frames that are for other machines. */
int change_check_forwarding(const struct change *change, struct error *error);
void change_warn_beforehand(const struct change *change);
void change_warn_of_bypasses(const struct change *change, const struct bypasses *bypasses);
