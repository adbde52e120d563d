// SPDX-License-Identifier: MIT
/* Works out the links, the policy and the mode that a request asks for. It changes nothing. */
#include <errno.h>
#include <glib.h>
#include <string.h>

#include "filter/change_state.h"
#include "filter/links_plan.h"
#include "filter/policy_file.h"

static int plan_attach(struct change *change, struct error *error)
{
	const struct change_request *request = change->request;
	const struct running *running = &change->running;

	for (size_t i = 0; i < request->interfaces->count; i++) {
		int result = links_plan(&change->commit.new_links, &running->links, &running->nics,
					request->interfaces->items[i], request->hook, error);

		if (result)
			return result;
	}
	return 0;
}

/* Failures are reported at the end: at boot, one dead NIC must not leave the others open. */
static void plan_restore(struct change *change, enum filter_hook hook)
{
	const struct strings *names = &change->saved.interfaces[hook];
	const struct running *running = &change->running;

	for (size_t i = 0; i < names->count; i++) {
		struct error why;
		int result = links_plan(&change->commit.new_links, &running->links, &running->nics,
					names->items[i], hook, &why);

		if (result == -ENODEV)
			strings_add(&change->absent, names->items[i]);
		else if (result)
			strings_add(&change->refusals, why.text);
	}
}

int change_plan_links(struct change *change, struct error *error)
{
	if (change->request->kind == CHANGE_ATTACH)
		return plan_attach(change, error);
	if (change->request->kind != CHANGE_RESTORE)
		return running_require(&change->running, error);
	change->commit.refusals = &change->refusals;
	for (enum filter_hook hook = 0; hook < FILTER_HOOKS; hook++)
		plan_restore(change, hook);
	return 0;
}

/* The policy that supplies whatever the request leaves out. */
static const struct policy *find_base(struct change *change)
{
	if (change->running.links.count)
		return &change->running.policy;
	if (change->saved.policy.listener_count && !change->request->policy) {
		if (change->request->kind == CHANGE_ATTACH)
			change->request->warn("no policy was given, so the saved policy is used");
		return &change->saved.policy;
	}
	policy_add_default_listener(&change->own_policy);
	return &change->own_policy;
}

/*
 * Takes the ports or the allowlist that a reload omits from the running policy. Falling back to the
 * default ports would open the ports that are protected now to everybody.
 */
static int merge_listener(struct change *change, struct error *error)
{
	const struct change_request *request = change->request;
	const struct policy *running = &change->running.policy;
	struct listener *listener = &change->merged_listener;

	if (request->kind != CHANGE_RELOAD || !request->policy ||
	    (!request->lacks_ports && !request->lacks_allowlist))
		return 0;
	if (running->listener_count > 1)
		return error_set(
			error, -EINVAL, "ambiguous-listener",
			"the running policy has %zu listeners, and these options do not say which to change: give --policy, or both --port and --allow to replace them all",
			running->listener_count);
	*listener = running->listeners[0];
	if (request->lacks_ports) {
		listener->allowed = request->policy->listeners[0].allowed;
		listener->allowed_count = request->policy->listeners[0].allowed_count;
		if (g_hash_table_size(request->policy->listeners[0].comments))
			listener->comments = request->policy->listeners[0].comments;
	} else {
		listener->ports = request->policy->listeners[0].ports;
		listener->port_count = request->policy->listeners[0].port_count;
	}
	change->commit.policy.listeners = listener;
	return 0;
}

static bool differs_from_running(const struct change *change)
{
	g_autofree char *planned = policy_to_text(&change->commit.policy);
	g_autofree char *running = policy_to_text(&change->running.policy);

	return strcmp(planned, running) != 0;
}

static void plan_swap(struct change *change)
{
	const struct change_request *request = change->request;
	const struct running *running = &change->running;
	struct commit *commit = &change->commit;
	bool is_on_trial = running->trial == TRIAL_PENDING;
	bool moves_deadline = request->kind == CHANGE_RELOAD && request->rollback_ns;

	commit->swaps_policy = differs_from_running(change) || running->has_shifted_denials ||
			       commit->enforce != running->enforce ||
			       (is_on_trial && (request->kind == CHANGE_CONFIRM || moves_deadline));
	if (!commit->swaps_policy)
		return;
	/* Only `confirm` may make an unconfirmed allowlist permanent while it is enforced. */
	commit->keeps_deadline = is_on_trial &&
				 (commit->enforce || request->kind == CHANGE_ENTRIES) &&
				 !request->rollback_ns && request->kind != CHANGE_CONFIRM &&
				 (!request->policy || request->lacks_allowlist);
	commit->rollback_ns =
		commit->keeps_deadline ? running->trial_left_ns : request->rollback_ns;
}

int change_plan_policy(struct change *change, struct error *error)
{
	const struct change_request *request = change->request;
	const struct running *running = &change->running;
	struct commit *commit = &change->commit;
	const struct policy *base = find_base(change);
	int result;

	if (request->kind == CHANGE_ENTRIES) {
		result = entries_change(base, &request->entries, &change->own_policy, error);
		if (result)
			return result;
		base = &change->own_policy;
	}
	commit->policy = request->policy ? *request->policy : *base;
	commit->policy.limit = request->limit ? *request->limit : base->limit;
	commit->policy.first_bytes = request->first_bytes == UNCHANGED
					     ? base->first_bytes
					     : (enum filter_first_bytes)request->first_bytes;
	commit->policy.accounting =
		request->accounting == UNCHANGED ? base->accounting : request->accounting;
	commit->enforce = request->enforce == UNCHANGED ? running->enforce : request->enforce;
	if (request->kind == CHANGE_RESTORE && !running->links.count)
		commit->enforce = change->saved.enforce;

	result = merge_listener(change, error);
	if (result)
		return result;
	plan_swap(change);
	return 0;
}
