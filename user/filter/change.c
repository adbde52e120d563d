// SPDX-License-Identifier: MIT
/* Attach, reload, confirm and restore are one thing: work out what should be, check it, commit. */
#include "filter/change.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "filter/boot.h"
#include "filter/change_state.h"
#include "filter/cut.h"
#include "filter/guard.h"
#include "filter/policy_file.h"

/* `reload --observe` is how an outage is ended, so nothing that it can do without may stop it. */
static bool stops_enforcing(const struct change_request *request)
{
	return request->kind == CHANGE_RELOAD && request->enforce == false && !request->is_dry_run;
}

/* The one way to ask for this release's program: replacing it resets the link of some NICs. */
static bool is_bare_reload(const struct change_request *request)
{
	return request->kind == CHANGE_RELOAD && !request->policy &&
	       request->enforce == UNCHANGED && request->first_bytes == UNCHANGED &&
	       request->accounting == UNCHANGED && !request->cut_count && !request->rollback_ns;
}

static int plan_list(struct change *change, const struct strings *names, bool is_generic,
		     struct error *error)
{
	const struct running *running = &change->running;
	int result = 0;

	for (size_t i = 0; i < names->count && !result; i++) {
		result = links_plan(&change->commit.new_links, &running->links, &running->nics,
				    names->items[i], is_generic, error);
		/* At boot, one dead NIC must not leave the others open. */
		if (!result || change->request->kind != CHANGE_RESTORE)
			continue;
		if (result == -ENODEV ? strings_add(&change->absent, names->items[i])
				      : strings_add(&change->refusals, error->text))
			return error_no_memory(error);
		result = 0;
	}
	return result;
}

static int plan_links(struct change *change, struct error *error)
{
	const struct change_request *request = change->request;
	int result;

	if (request->kind == CHANGE_ATTACH)
		return plan_list(change, request->interfaces, request->is_generic, error);
	if (request->kind != CHANGE_RESTORE)
		return running_require(&change->running, error);
	change->commit.refusals = &change->refusals;
	result = plan_list(change, &change->saved.native, false, error);
	return result ? result : plan_list(change, &change->saved.generic, true, error);
}

/* What a policy that is not given is taken from. */
static int find_base(struct change *change, const struct policy **base, struct error *error)
{
	int result;

	*base = &change->running.policy;
	if (change->running.links.count)
		return 0;
	*base = &change->saved.policy;
	if (change->saved.policy.listener_count && !change->request->policy) {
		if (change->request->kind == CHANGE_ATTACH)
			change->request->warn("no policy was given, so the saved one is used");
		return 0;
	}
	*base = &change->blank;
	result = policy_begin_listener(&change->blank, DEFAULT_LISTENER_NAME, error);
	return result ? result : policy_end_listener(&change->blank, error);
}

/* Falling back to the default ports would open the running ones to everybody. */
static int complete_listener(struct change *change, struct error *error)
{
	const struct change_request *request = change->request;
	const struct policy *running = &change->running.policy;
	struct listener *listener = &change->completed;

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
	} else {
		listener->ports = request->policy->listeners[0].ports;
		listener->port_count = request->policy->listeners[0].port_count;
	}
	change->commit.policy.listeners = listener;
	return 0;
}

static int compare_with_running(struct change *change, struct error *error)
{
	char *new = policy_to_text(&change->commit.policy);
	char *old = policy_to_text(&change->running.policy);
	int result = new &&old ? 0 : error_no_memory(error);

	change->policy_differs = new &&old &&strcmp(new, old) != 0;
	free(new);
	free(old);
	return result;
}

static void plan_swap(struct change *change)
{
	const struct change_request *request = change->request;
	const struct running *running = &change->running;
	struct commit *commit = &change->commit;
	bool is_on_trial = running->trial == TRIAL_PENDING;
	bool moves_deadline = request->kind == CHANGE_RELOAD && request->rollback_ns;

	commit->swaps_policy = change->policy_differs || commit->enforce != running->enforce ||
			       (is_on_trial && (request->kind == CHANGE_CONFIRM || moves_deadline));
	if (!commit->swaps_policy)
		return;
	/* Only `confirm` may make an allowlist on trial the one that is enforced for good. */
	commit->keeps_deadline = is_on_trial && commit->enforce && !request->rollback_ns &&
				 request->kind != CHANGE_CONFIRM &&
				 (!request->policy || request->lacks_allowlist);
	commit->rollback_ns =
		commit->keeps_deadline ? running->trial_left_ns : request->rollback_ns;
}

static int plan_policy(struct change *change, struct error *error)
{
	const struct change_request *request = change->request;
	const struct running *running = &change->running;
	struct commit *commit = &change->commit;
	const struct policy *base;
	int result = find_base(change, &base, error);

	if (result)
		return result;
	commit->policy = request->policy ? *request->policy : *base;
	commit->policy.first_bytes = request->first_bytes == UNCHANGED
					     ? base->first_bytes
					     : (enum filter_first_bytes)request->first_bytes;
	commit->policy.accounting =
		request->accounting == UNCHANGED ? base->accounting : request->accounting;
	commit->enforce = request->enforce == UNCHANGED ? running->enforce : request->enforce;
	if (request->kind == CHANGE_RESTORE && !running->links.count)
		commit->enforce = change->saved.enforce;

	result = complete_listener(change, error);
	if (!result)
		result = compare_with_running(change, error);
	plan_swap(change);
	return result;
}

bool change_ends_on_trial(const struct change *change)
{
	if (change->commit.swaps_policy)
		return change->commit.rollback_ns;
	return change->running.trial == TRIAL_PENDING;
}

static int check_trial(const struct change *change, struct error *error)
{
	const struct running *running = &change->running;
	enum filter_slot confirmed =
		running->trial == TRIAL_NONE ? FILTER_SLOT_CURRENT : FILTER_SLOT_FALLBACK;

	if (change->request->kind == CHANGE_CONFIRM && running->trial == TRIAL_ROLLED_BACK)
		return error_set(
			error, -ETIME, "rolled-back",
			"too late: the change was rolled back; reload it again if you want it");
	/* A saved interface had the confirmed policy, so a rollback to that is right for it. */
	if (change->request->kind == CHANGE_ATTACH && change->commit.new_links.count &&
	    running->settings[confirmed].enforce &&
	    (change->request->rollback_ns || change_ends_on_trial(change)))
		return error_set(
			error, -EINVAL, "rollback-pending",
			"a rollback cannot take the enforced policy off %s again: attach it with no rollback pending, or 'reload --observe' first",
			change->commit.new_links.items[0].nic.name);
	return 0;
}

/* All interfaces share one policy, which attaching a further one must not replace by accident. */
static int check_scope(const struct change *change, struct error *error)
{
	const struct strings *names = change->request->interfaces;
	const struct running *running = &change->running;

	if (change->request->kind != CHANGE_ATTACH || !change->commit.swaps_policy)
		return 0;
	for (size_t i = 0; i < running->links.count; i++) {
		const struct nic *nic = &running->links.items[i].nic;
		bool is_named = false;

		for (size_t j = 0; j < names->count; j++)
			is_named |= nics_find(&running->nics, names->items[j]) ==
				    nics_find_index(&running->nics, nic->index);
		if (!is_named)
			return error_set(
				error, -EINVAL, "policy-shared",
				"this would also change the policy or mode of %s, which shares them: name it too, or use reload",
				nic->name);
	}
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

static int remember(struct saved *saved, const struct links *links, struct error *error)
{
	for (size_t i = 0; i < links->count; i++) {
		const struct link *link = &links->items[i];
		struct strings *names = link->is_generic ? &saved->generic : &saved->native;

		saved_forget(saved, link->nic.name);
		if (strings_add(names, link->nic.name))
			return error_no_memory(error);
		strings_sort(names);
	}
	return 0;
}

/* A saved interface that is missing now stays saved, unless this attach starts from nothing. */
static int save(struct change *change, struct error *error)
{
	struct saved *saved = &change->saved;
	bool begins_to_enforce = change->commit.enforce && !saved->enforce;
	int result = 0;

	if (change->request->kind == CHANGE_RESTORE || change_ends_on_trial(change))
		return 0;
	/* Only now, because the file may be damaged or its file system hung. */
	if (stops_enforcing(change->request))
		result = saved_read(change->request->places.state_dir, saved, error);
	if (result)
		return error_set(error, result, "not-saved",
				 "the change is in force but not saved for the next boot: %s",
				 error->text);
	if (!change->running.links.count) {
		strings_free(&saved->native);
		strings_free(&saved->generic);
	}
	saved->enforce = change->commit.enforce;
	result = remember(saved, &change->running.links, error);
	if (!result)
		result = remember(saved, &change->commit.new_links, error);
	if (!result)
		result = saved_write(change->request->places.state_dir, saved,
				     &change->commit.policy, error);
	if (result)
		error_set(
			error, result, "not-saved",
			"the change is in force but not saved for the next boot: %s; mend that and run 'nvmescope filter reload'",
			error->text);
	else if (begins_to_enforce)
		boot_enable_unit(&change->request->places, change->request->warn);
	return result;
}

static int add_names(struct strings *names, const struct links *links)
{
	for (size_t i = 0; i < links->count; i++)
		if (strings_add(names, links->items[i].nic.name))
			return -ENOMEM;
	strings_sort(names);
	return 0;
}

static int describe(const struct change *change, struct change_outcome *outcome,
		    struct error *error)
{
	const struct commit *commit = &change->commit;

	outcome->is_attached = true;
	outcome->enforce = commit->enforce;
	outcome->swapped_policy = commit->swaps_policy;
	outcome->upgraded_program = commit->swaps_program;
	outcome->port_count = policy_port_count(&commit->policy);
	outcome->prefix_count = policy_prefix_count(&commit->policy);
	outcome->trial_left_ns =
		commit->swaps_policy ? commit->rollback_ns : change->running.trial_left_ns;
	if (add_names(&outcome->interfaces, &change->running.links) ||
	    add_names(&outcome->interfaces, &commit->new_links) ||
	    add_names(&outcome->attached, &commit->new_links) ||
	    bypasses_of_policy(&change->network, &commit->policy, &outcome->unfiltered))
		return error_no_memory(error);
	return 0;
}

/* From the running policy, or from the saved one that a first attach replaces. */
static int list_differences(const struct change *change, struct differences *list,
			    struct error *error)
{
	bool is_running = change->running.links.count;
	const struct policy *before = is_running ? &change->running.policy : &change->saved.policy;

	if (before->listener_count &&
	    (differences_add_mode(list,
				  is_running ? change->running.enforce : change->saved.enforce,
				  change->commit.enforce) ||
	     differences_add_policy(list, before, &change->commit.policy)))
		return error_no_memory(error);
	return 0;
}

static int read_network(struct change *change, struct change_outcome *outcome, struct error *error)
{
	static const struct saved nothing;
	/* A first attach replaces the saved interfaces. */
	bool is_afresh = change->request->kind == CHANGE_ATTACH && !change->running.links.count;
	int result = network_read(&change->network, &change->running,
				  is_afresh ? &nothing : &change->saved, error);

	change->network.planned = &change->commit.new_links;
	outcome->is_unfiltered_unknown = result;
	if (!result || !stops_enforcing(change->request))
		return result;
	change->request->warn(error->text);
	return 0;
}

static bool closes_connections(const struct change *change)
{
	return change->request->cut_count && change->commit.enforce;
}

static struct cut cut_of(const struct change *change)
{
	const struct change_request *request = change->request;

	return (struct cut){ .policy = &change->commit.policy,
			     .peers = request->cuts,
			     .peer_count = request->cut_count,
			     .network = &change->network,
			     .skips_unfiltered = request->kind == CHANGE_RESTORE,
			     .warn = request->warn };
}

static bool affects_traffic(const struct change *change)
{
	return change->commit.swaps_policy || change->commit.new_links.count ||
	       change->request->cut_count;
}

static int check(struct change *change, struct change_outcome *outcome, struct error *error)
{
	const struct change_request *request = change->request;
	const struct cut cut = cut_of(change);
	int result = check_trial(change, error);

	if (!result)
		result = check_scope(change, error);
	if (!result)
		result = read_network(change, outcome, error);
	if (!result && affects_traffic(change) && (request->policy || !stops_enforcing(request)))
		result = check_initiators(change, error);
	if (!result)
		result = change_check_forwarding(change, error);
	if (result || !closes_connections(change))
		return result;
	result = cut_check(&cut, &outcome->closed_connections, error);
	if (!result && outcome->closed_connections && change_ends_on_trial(change))
		request->warn(
			"the connections are closed at once: a rollback only lets their peers connect again");
	return result;
}

/* The sockets are closed even if saving fails: the policy is in force by then. */
static int apply(struct change *change, struct change_outcome *outcome, struct error *error)
{
	const struct cut cut = cut_of(change);
	int result = commit_apply(&change->commit, &change->running, error), closing = 0;
	struct error why;

	if (result) {
		links_close(&change->commit.new_links);
		return result;
	}
	if (closes_connections(change))
		closing = cut_close(&cut, &outcome->closed_connections, &why);
	result = save(change, error);
	if (closing && result)
		change->request->warn(why.text);
	else if (closing)
		*error = why;
	return result ? result : closing;
}

static int carry_out(struct change *change, struct change_outcome *outcome, struct error *error)
{
	struct commit *commit = &change->commit;
	bool is_outdated = commit_is_program_outdated(&change->running);
	int result = plan_policy(change, error);

	commit->swaps_program = is_outdated && is_bare_reload(change->request);
	outcome->is_program_outdated = is_outdated && !commit->swaps_program;
	if (!result)
		result = check(change, outcome, error);
	if (!result)
		result = list_differences(change, &outcome->differences, error);
	if (result)
		return result;
	change_warn_beforehand(change);
	result = change->request->is_dry_run ? commit_rehearse(commit, &change->running, error)
					     : apply(change, outcome, error);
	if (!result)
		result = describe(change, outcome, error);
	if (!result && affects_traffic(change))
		change_warn_of_bypasses(change, &outcome->unfiltered);
	return result;
}

/* Of `restore`, once it has attached what it can. */
static int report_failures(const struct change *change, struct error *error)
{
	const struct strings *refusals = &change->refusals;
	char names[256];

	for (size_t i = 0; i < refusals->count; i++) {
		if (i + 1 == refusals->count && !change->absent.count)
			return error_set(error, -EIO, "filter-not-restored", "%s",
					 refusals->items[i]);
		change->request->warn(refusals->items[i]);
	}
	if (!change->absent.count)
		return 0;
	strings_summarize(&change->absent, names, sizeof(names));
	return error_set(
		error, -ENODEV, "no-such-interface",
		"cannot restore the filter on %s: no such interface; run this again once it exists, or forget it with 'nvmescope filter detach'",
		names);
}

int filter_change(const struct change_request *request, struct change_outcome *outcome,
		  struct error *error)
{
	bool may_attach = request->kind == CHANGE_ATTACH || request->kind == CHANGE_RESTORE;
	enum pins_use use = request->is_dry_run ? PINS_READ
			    : may_attach	? PINS_CREATE
						: PINS_CHANGE;
	struct change change = { .request = request };
	int result = running_open(&change.running, request->places.pin_dir, use, error);
	bool is_ours_to_remove = !result && use == PINS_CREATE && !change.running.links.count;
	bool was_in_use = pins_are_ours(&change.running.pins);

	*outcome = (struct change_outcome){ 0 };
	if (!result && !stops_enforcing(request))
		result = saved_read(request->places.state_dir, &change.saved, error);
	if (!result)
		result = plan_links(&change, error);
	if (!result && (change.running.links.count || change.commit.new_links.count))
		result = carry_out(&change, outcome, error);
	if (!result)
		result = report_failures(&change, error);

	/* While the directory is there, a saved interface gets the filter as soon as it appears. */
	if (change.saved.policy.listener_count && (was_in_use || request->kind == CHANGE_RESTORE))
		is_ours_to_remove = false;
	if (is_ours_to_remove &&
	    (!change.commit.new_links.count || change.commit.new_links.items[0].fd < 0))
		pins_destroy(&change.running.pins);
	network_free(&change.network);
	links_close(&change.commit.new_links);
	strings_free(&change.absent);
	strings_free(&change.refusals);
	policy_free(&change.blank);
	saved_free(&change.saved);
	running_close(&change.running);
	return result;
}

void change_outcome_free(struct change_outcome *outcome)
{
	strings_free(&outcome->interfaces);
	strings_free(&outcome->attached);
	strings_free(&outcome->detached);
	differences_free(&outcome->differences);
	bypasses_free(&outcome->unfiltered);
}
