// SPDX-License-Identifier: MIT
/* Attach, reload, confirm and restore take the same steps: plan, check, commit and save. */
#include "filter/change.h"

#include <errno.h>

#include "filter/change_state.h"

/* Only a reload with no other change upgrades the program, because that resets some NICs' link. */
static bool is_bare_reload(const struct change_request *request)
{
	return request->kind == CHANGE_RELOAD && !request->policy &&
	       request->enforce == UNCHANGED && request->first_bytes == UNCHANGED &&
	       request->accounting == UNCHANGED && !request->limit && !request->cut_count &&
	       !request->rollback_ns;
}

static void add_names(struct strings *names, const struct links *links)
{
	for (size_t i = 0; i < links->count; i++)
		strings_add(names, links->items[i].nic.name);
	strings_sort(names);
}

static void fill_outcome(const struct change *change, struct change_outcome *outcome)
{
	const struct commit *commit = &change->commit;

	outcome->is_attached = true;
	outcome->enforce = commit->enforce;
	outcome->swapped_policy = commit->swaps_policy;
	outcome->upgraded_program = commit->swaps_program;
	outcome->moved_first = commit->moves_first;
	outcome->port_count = policy_port_count(&commit->policy);
	outcome->prefix_count = policy_prefix_count(&commit->policy);
	outcome->trial_left_ns =
		commit->swaps_policy ? commit->rollback_ns : change->running.trial_left_ns;
	add_names(&outcome->interfaces, &change->running.links);
	add_names(&outcome->interfaces, &commit->new_links);
	add_names(&outcome->attached, &commit->new_links);
	bypasses_of_policy(&change->network, &commit->policy, &outcome->unfiltered);
}

/* Compares with the running policy or, on a first attach, with the saved policy. */
static void list_differences(const struct change *change, GArray *differences)
{
	bool is_running = change->running.links.count;
	bool enforced = is_running ? change->running.enforce : change->saved.enforce;
	const struct policy *before = is_running ? &change->running.policy : &change->saved.policy;

	if (!before->listener_count)
		return;
	differences_add_mode(differences, enforced, change->commit.enforce);
	differences_add_policy(differences, before, &change->commit.policy);
}

static void plan_log_record(struct change *change)
{
	const struct commit *commit = &change->commit;
	struct strings interfaces = { 0 };

	add_names(&interfaces, &change->running.links);
	add_names(&interfaces, &commit->new_links);
	change_log_catch_up(&change->log, &change->running);
	change_log_plan(&change->log, &commit->policy, commit->enforce, &interfaces,
			commit->swaps_policy ? commit->rollback_ns : change->running.trial_left_ns);
	strings_free(&interfaces);
}

/* The log's file system may be hung, so what ends an outage is logged only afterwards. */
static int commit_and_log(struct change *change, const struct change_outcome *outcome,
			  struct error *error)
{
	const struct commit *commit = &change->commit;
	const bool is_urgent = change_stops_enforcing(change->request);
	const size_t planned_links = commit->new_links.count;
	bool is_logged = commit->swaps_policy || commit->swaps_program || commit->moves_first ||
			 planned_links || outcome->closed_connections;
	int result;

	if (is_logged && !is_urgent)
		plan_log_record(change);
	result = commit_apply(&change->commit, &change->running, error);
	/* `restore` goes on without an interface that refuses the program. */
	if (commit->new_links.count < planned_links) {
		change_log_finish(&change->log, false);
		is_logged = commit->new_links.count;
	}
	if (is_logged && (is_urgent || commit->new_links.count < planned_links))
		plan_log_record(change);
	if (is_logged)
		change_log_finish(&change->log, !result);
	return result;
}

/* The sockets are closed even if saving fails: the policy is in force by then. */
static int apply(struct change *change, struct change_outcome *outcome, struct error *error)
{
	const struct cut cut = change_cut(change);
	int result = commit_and_log(change, outcome, error), closing = 0;
	struct error why;

	if (result) {
		links_close(&change->commit.new_links);
		return result;
	}
	if (change_closes_connections(change))
		closing = cut_close(&cut, &outcome->closed_connections, &why);
	result = change_save(change, &outcome->saved_state, error);
	if (closing && result)
		change->request->warn(why.text);
	else if (closing)
		*error = why;
	return result ? result : closing;
}

static int check_and_commit(struct change *change, struct change_outcome *outcome,
			    struct error *error)
{
	struct commit *commit = &change->commit;
	bool is_outdated = commit_is_program_outdated(&change->running);
	int result = change_plan_policy(change, error);

	if (result)
		return result;
	commit->swaps_program = is_outdated && is_bare_reload(change->request);
	commit->moves_first =
		!links_are_first(&change->running.links) && is_bare_reload(change->request);
	outcome->is_program_outdated = is_outdated && !commit->swaps_program;
	result = change_check(change, outcome, error);
	if (result)
		return result;
	list_differences(change, outcome->differences);
	change_warn_beforehand(change);
	result = change->request->is_dry_run ? commit_dry_run(commit, &change->running, error)
					     : apply(change, outcome, error);
	if (!result && change->request->is_dry_run)
		result = change_save(change, &outcome->saved_state, error);
	if (result)
		return result;
	fill_outcome(change, outcome);
	if (change_affects_traffic(change))
		change_warn_of_bypasses(change, &outcome->unfiltered);
	return 0;
}

/* Reports the interfaces that `restore` had to skip, after it has attached to the others. */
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
		"cannot restore the filter on %s: no such interface; run this again once the interface exists, or remove it from the saved filter with 'nvmescope filter detach'",
		names);
}

static int change_under_lock(struct change *change, struct change_outcome *outcome,
			     struct error *error)
{
	int result;

	if (!change_stops_enforcing(change->request)) {
		result = saved_read(change->request->places.state_dir, &change->saved, error);
		if (result)
			return result;
	}
	result = change_plan_links(change, error);
	if (result)
		return result;
	if (change->running.links.count || change->commit.new_links.count) {
		result = check_and_commit(change, outcome, error);
		if (result)
			return result;
	}
	return report_failures(change, error);
}

/* Undoes the creation of the pin directory by an attach or restore that attached nothing. */
static void remove_unused_pins(const struct change *change, bool was_in_use)
{
	const struct links *new_links = &change->commit.new_links;

	if (change->running.links.count || (new_links->count && new_links->items[0].fd >= 0))
		return;
	/* While the directory is there, a saved interface gets the filter as soon as it appears. */
	if (change->saved.policy.listener_count &&
	    (was_in_use || change->request->kind == CHANGE_RESTORE))
		return;
	pins_destroy(&change->running.pins);
}

static void change_free(struct change *change)
{
	network_free(&change->network);
	links_close(&change->commit.new_links);
	strings_free(&change->absent);
	strings_free(&change->refusals);
	policy_free(&change->own_policy);
	saved_free(&change->saved);
	running_close(&change->running);
	change_log_close(&change->log);
}

int filter_change(const struct change_request *request, struct change_outcome *outcome,
		  struct error *error)
{
	bool may_attach = request->kind == CHANGE_ATTACH || request->kind == CHANGE_RESTORE;
	enum pins_use use = request->is_dry_run ? PINS_READ
			    : may_attach	? PINS_CREATE
						: PINS_CHANGE;
	struct change change = { .request = request,
				 .log = change_log_of(request->places.state_dir, request->warn) };
	bool was_in_use;
	int result;

	*outcome = (struct change_outcome){ .differences = differences_new() };
	result = running_open(&change.running, request->places.pin_dir, use, error);
	if (result)
		goto out;
	was_in_use = pins_are_ours(&change.running.pins);
	result = change_under_lock(&change, outcome, error);
	if (use == PINS_CREATE)
		remove_unused_pins(&change, was_in_use);
out:
	change_free(&change);
	return result;
}

bool change_outcome_has_changed(const struct change_outcome *outcome)
{
	return outcome->swapped_policy || outcome->upgraded_program || outcome->moved_first ||
	       outcome->saved_state || outcome->attached.count || outcome->detached.count ||
	       outcome->closed_connections;
}

void change_outcome_free(struct change_outcome *outcome)
{
	strings_free(&outcome->interfaces);
	strings_free(&outcome->attached);
	strings_free(&outcome->detached);
	g_clear_pointer(&outcome->differences, g_array_unref);
	bypasses_free(&outcome->unfiltered);
}
