// SPDX-License-Identifier: MIT
#include "filter/change_state.h"

/* `reload --observe` is used to end an outage, so only an essential step may make it fail. */
bool change_stops_enforcing(const struct change_request *request)
{
	return request->kind == CHANGE_RELOAD && request->enforce == false && !request->is_dry_run;
}

bool change_ends_on_trial(const struct change *change)
{
	if (change->commit.swaps_policy)
		return change->commit.rollback_ns;
	return change->running.trial == TRIAL_PENDING;
}

bool change_affects_traffic(const struct change *change)
{
	return change->commit.swaps_policy || change->commit.new_links.count ||
	       change->request->cut_count;
}

bool change_closes_connections(const struct change *change)
{
	return change->request->cut_count && change->commit.enforce;
}

struct cut change_cut(const struct change *change)
{
	const struct change_request *request = change->request;

	return (struct cut){ .policy = &change->commit.policy,
			     .peers = request->cuts,
			     .peer_count = request->cut_count,
			     .network = &change->network,
			     .skips_unfiltered = request->kind == CHANGE_RESTORE,
			     .warn = request->warn };
}
