// SPDX-License-Identifier: MIT
/* Attach, reload, confirm and restore are one thing: work out what should be, check it, commit. */
#include "filter/change.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "filter/commit.h"
#include "filter/guard.h"
#include "filter/policy_file.h"
#include "filter/saved.h"

struct change {
	const struct change_request *request;
	struct running running;
	struct saved saved;
	int saved_result; /* of reading it */
	struct error saved_error;
	struct policy blank;
	struct listener completed; /* borrows its ports and its allowlist */
	struct commit commit;
	bool policy_differs;
	struct strings absent; /* saved interfaces that do not exist */
};

/* `reload --observe` is how an outage is ended, so no file may stand in its way. */
static int read_saved(struct change *change, struct error *error)
{
	const struct change_request *request = change->request;

	change->saved_result =
		saved_read(request->places.state_folder, &change->saved, &change->saved_error);
	if (!change->saved_result ||
	    (request->kind == CHANGE_RELOAD && request->enforce == false && !request->is_dry_run))
		return 0;
	*error = change->saved_error;
	return change->saved_result;
}

static int plan_list(struct change *change, const struct strings *names, bool is_generic,
		     struct error *error)
{
	const struct running *running = &change->running;
	int result = 0;

	for (size_t i = 0; i < names->count && !result; i++) {
		/* At boot, one dead NIC must not leave the others open. */
		if (change->request->kind == CHANGE_RESTORE &&
		    !nics_find(&running->nics, names->items[i]))
			result = strings_add(&change->absent, names->items[i])
					 ? error_no_memory(error)
					 : 0;
		else
			result = links_plan(&change->commit.new_links, &running->links,
					    &running->nics, names->items[i], is_generic, error);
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
			error, -EINVAL,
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

static bool ends_on_trial(const struct change *change)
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
			error, -ETIME,
			"too late: the change was rolled back; reload it again if you want it");
	if (change->commit.new_links.count && running->settings[confirmed].enforce &&
	    (change->request->rollback_ns || ends_on_trial(change)))
		return error_set(
			error, -EINVAL,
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
				error, -EINVAL,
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

static void warn_of_effects(const struct change *change)
{
	const struct links *new_links = &change->commit.new_links;
	const struct running *running = &change->running;
	struct error line;

	for (size_t i = 0; i < new_links->count; i++) {
		if (new_links->items[i].is_generic)
			continue;
		error_set(
			&line, 0,
			"warning: a first attach may reset the link of %s (driver %s) for some seconds",
			new_links->items[i].nic.name, new_links->items[i].nic.driver);
		change->request->warn(line.text);
	}
	for (size_t i = 0; i < running->nics.count; i++) {
		if (!links_leave_open(&running->links, new_links, &running->nics.items[i]))
			continue;
		error_set(&line, 0,
			  "warning: %s is in the same bond and has no filter: attach it too",
			  running->nics.items[i].name);
		change->request->warn(line.text);
	}
	if (running->trial == TRIAL_PENDING && !ends_on_trial(change) &&
	    change->request->kind != CHANGE_CONFIRM)
		change->request->warn(
			"warning: this change is final, and ends the pending rollback");
}

static void warn_of_forgetting(const struct change *change, const struct strings *saved_names)
{
	for (size_t i = 0; i < saved_names->count; i++) {
		const struct nic *nic = nics_find(&change->running.nics, saved_names->items[i]);
		struct error line;

		if (nic && links_find(&change->commit.new_links, nic->index))
			continue;
		error_set(&line, 0, "warning: %s is saved for boot, and this attach forgets it",
			  saved_names->items[i]);
		change->request->warn(line.text);
	}
}

/* After a driver is reloaded, `attach` is easily typed where `restore` was meant. */
static void warn_of_replacing_saved(const struct change *change)
{
	if (change->request->kind != CHANGE_ATTACH || change->running.links.count)
		return;
	if (change->saved.enforce && !change->commit.enforce)
		change->request->warn(
			"warning: the saved filter enforces, and this one only observes until 'nvmescope filter reload --enforce'");
	if (ends_on_trial(change))
		return;
	warn_of_forgetting(change, &change->saved.native);
	warn_of_forgetting(change, &change->saved.generic);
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
	int result;

	if (change->request->kind == CHANGE_RESTORE || ends_on_trial(change))
		return 0;
	if (change->saved_result)
		return error_set(error, change->saved_result,
				 "the change is in force but not saved for the next boot: %s",
				 change->saved_error.text);
	if (!change->running.links.count) {
		strings_free(&saved->native);
		strings_free(&saved->generic);
	}
	saved->enforce = change->commit.enforce;
	result = remember(saved, &change->running.links, error);
	if (!result)
		result = remember(saved, &change->commit.new_links, error);
	if (!result)
		result = saved_write(change->request->places.state_folder, saved,
				     &change->commit.policy, error);
	if (result)
		error_set(
			error, result,
			"the change is in force but not saved for the next boot: %s; mend that and run 'nvmescope filter reload'",
			error->text);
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
	outcome->port_count = policy_port_count(&commit->policy);
	outcome->prefix_count = policy_prefix_count(&commit->policy);
	outcome->trial_left_ns =
		commit->swaps_policy ? commit->rollback_ns : change->running.trial_left_ns;
	if (add_names(&outcome->interfaces, &change->running.links) ||
	    add_names(&outcome->interfaces, &commit->new_links) ||
	    add_names(&outcome->attached, &commit->new_links))
		return error_no_memory(error);
	return 0;
}

static int carry_out(struct change *change, struct change_outcome *outcome, struct error *error)
{
	int result = plan_policy(change, error);

	if (!result)
		result = check_trial(change, error);
	if (!result)
		result = check_scope(change, error);
	if (!result && (change->commit.swaps_policy || change->commit.new_links.count ||
			change->request->cut_count))
		result = check_initiators(change, error);
	if (!result)
		result = describe(change, outcome, error);
	if (result)
		return result;
	warn_of_effects(change);
	warn_of_replacing_saved(change);
	if (change->request->is_dry_run)
		return commit_rehearse(&change->running, &outcome->upgraded_program, error);
	result = commit_apply(&change->commit, &change->running, &outcome->upgraded_program, error);
	if (result)
		links_close(&change->commit.new_links);
	return result ? result : save(change, error);
}

static int report_absent(const struct strings *absent, struct error *error)
{
	char names[256];

	strings_summarize(absent, names, sizeof(names));
	return error_set(
		error, -ENODEV,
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
	int result = running_open(&change.running, request->places.pin_folder, use, error);
	bool is_ours_to_remove = !result && use == PINS_CREATE && !change.running.links.count;

	*outcome = (struct change_outcome){ 0 };
	if (!result)
		result = read_saved(&change, error);
	if (!result)
		result = plan_links(&change, error);
	if (!result && (change.running.links.count || change.commit.new_links.count))
		result = carry_out(&change, outcome, error);
	if (!result && change.absent.count)
		result = report_absent(&change.absent, error);

	if (is_ours_to_remove &&
	    (!change.commit.new_links.count || change.commit.new_links.items[0].fd < 0))
		pins_destroy(&change.running.pins);
	links_close(&change.commit.new_links);
	strings_free(&change.absent);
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
}
