// SPDX-License-Identifier: MIT
/* The checks that a planned change must pass before it is committed. */
#include <errno.h>

#include "filter/change_state.h"
#include "filter/guard.h"

static int check_trial(const struct change *change, struct error *error)
{
	const struct running *running = &change->running;
	enum filter_slot confirmed =
		running->trial == TRIAL_NONE ? FILTER_SLOT_CURRENT : FILTER_SLOT_FALLBACK;

	if (change->request->kind == CHANGE_CONFIRM && running->trial == TRIAL_ROLLED_BACK)
		return error_set(
			error, -ETIME, "rolled-back",
			"cannot confirm: the change has already been rolled back; run the reload again to reapply it");
	/* `restore` is exempt: a rollback returns to the policy that its interfaces had. */
	if (change->request->kind == CHANGE_ATTACH && change->commit.new_links.count &&
	    running->settings[confirmed].enforce &&
	    (change->request->rollback_ns || change_ends_on_trial(change)))
		return error_set(
			error, -EINVAL, "rollback-pending",
			"cannot attach to %s with a rollback pending, because the rollback would leave the filter enforcing there: attach with no rollback pending, or run 'nvmescope filter reload --observe' first",
			change->commit.new_links.items[0].nic.name);
	return 0;
}

/* All interfaces share one policy. Attaching another interface must not replace it by accident. */
static int check_scope(const struct change *change, struct error *error)
{
	const struct strings *names = change->request->interfaces;
	const struct running *running = &change->running;

	if (change->request->kind != CHANGE_ATTACH || !change->commit.swaps_policy)
		return 0;
	for (size_t i = 0; i < running->links.count; i++) {
		const struct nic *nic = &running->links.items[i].nic;

		if (!running_is_named(running, &running->links.items[i], names))
			return error_set(
				error, -EINVAL, "policy-shared",
				"this would also change the policy or mode on %s, because all interfaces share them: name that interface too, or use 'nvmescope filter reload'",
				nic->name);
	}
	return 0;
}

static int check_program(const struct change *change, struct error *error)
{
	if (!change->commit.swaps_policy || !change->running.links.count ||
	    !policy_needs_peers(&change->commit.policy) || running_counts_peers(&change->running))
		return 0;
	return error_set(
		error, -EOPNOTSUPP, "program-outdated",
		"the running program is from a release that has neither timed denials nor a limit on new connections; nothing was changed: run 'nvmescope filter reload' alone first");
}

static int read_network(struct change *change, struct change_outcome *outcome, struct error *error)
{
	static const struct saved nothing;
	/* A first attach replaces the saved interfaces. */
	bool is_first_attach =
		change->request->kind == CHANGE_ATTACH && !change->running.links.count;
	int result = network_read(&change->network, &change->running,
				  is_first_attach ? &nothing : &change->saved, error);

	change->network.planned = &change->commit.new_links;
	outcome->is_unfiltered_unknown = result;
	if (!result || !change_stops_enforcing(change->request))
		return result;
	change->request->warn(error->text);
	return 0;
}

static int check_initiators(const struct change *change, struct error *error)
{
	const struct running *running = &change->running;
	struct guard guard = {
		.policy = &change->commit.policy,
		.enforce = change->commit.enforce,
		.before = &running->policy,
		.before_drops = running->enforce && !change->commit.new_links.count,
		.cuts = change->request->cuts,
		.cut_count = change->request->cut_count,
		.sockets = change->network.sockets,
		.cut_is_flag = change->request->kind == CHANGE_ENTRIES,
		.is_restoring = change->request->kind == CHANGE_RESTORE,
		.warn = change->request->warn,
	};
	struct connections connections;
	struct error unread;
	int result = connections_read(&connections, error);

	if (nvmet_read(NVMET_CONFIG, &guard.nvmet, &unread))
		guard.warn(unread.text);
	if (!result)
		result = guard_check(&guard, &connections, error);
	nvmet_free(&guard.nvmet);
	connections_free(&connections);
	return result;
}

static int check_cuts(const struct change *change, size_t *count, struct error *error)
{
	const struct cut cut = change_cut(change);
	int result = cut_check(&cut, count, error);

	if (result)
		return result;
	if (*count && change_ends_on_trial(change))
		change->request->warn(
			"the connections are closed immediately: a rollback does not reopen them, but lets the peers connect again");
	return 0;
}

int change_check(struct change *change, struct change_outcome *outcome, struct error *error)
{
	const struct change_request *request = change->request;
	int result = check_trial(change, error);

	if (result)
		return result;
	result = check_scope(change, error);
	if (result)
		return result;
	result = check_program(change, error);
	if (result)
		return result;
	result = read_network(change, outcome, error);
	if (result)
		return result;
	if (change_affects_traffic(change) &&
	    (request->policy || !change_stops_enforcing(request))) {
		result = check_initiators(change, error);
		if (result)
			return result;
	}
	result = change_check_forwarding(change, error);
	if (result || !change_closes_connections(change))
		return result;
	return check_cuts(change, &outcome->closed_connections, error);
}
