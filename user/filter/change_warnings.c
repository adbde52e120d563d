// SPDX-License-Identifier: MIT
/* Warnings about a change's side effects, and about the interfaces that it leaves open. */
#include <string.h>

#include "filter/change_state.h"
#include "filter/drivers.h"

#define BYPASSES_SHOWN 8

/* A bond hands a native program on to its members. */
static void warn_of_drivers(const struct change *change, const struct link *link,
			    struct error (*warning)(const struct nic *nic))
{
	const struct nics *nics = &change->running.nics;

	for (size_t i = 0; i < nics->count; i++) {
		const struct nic *nic = &nics->items[i];
		struct error line = warning(nic);

		if (line.text[0] && (nic->index == link->nic.index || nic->bond == link->nic.index))
			change->request->warn(line.text);
	}
}

static void warn_of_effects(const struct change *change)
{
	const struct links *new_links = &change->commit.new_links;
	const struct running *running = &change->running;

	for (size_t i = 0; i < new_links->count; i++) {
		const struct link *link = &new_links->items[i];

		if (link->hook == HOOK_GENERIC)
			change->request->warn(driver_generic_warning(&link->nic).text);
		else if (link->hook == HOOK_NATIVE)
			warn_of_drivers(change, link, driver_native_warning);
	}
	for (size_t i = 0; change->commit.swaps_program && i < running->links.count; i++)
		if (running->links.items[i].hook == HOOK_NATIVE)
			warn_of_drivers(change, &running->links.items[i], driver_swap_warning);
	if (running->trial == TRIAL_PENDING && !change_ends_on_trial(change) &&
	    change->request->kind != CHANGE_CONFIRM)
		change->request->warn(
			"warning: this change is permanent, and cancels the pending rollback");
}

static void warn_of_removed_interfaces(const struct change *change,
				       const struct strings *saved_names)
{
	for (size_t i = 0; i < saved_names->count; i++) {
		const struct nic *nic = nics_find(&change->running.nics, saved_names->items[i]);
		struct error line;

		if (nic && links_find(&change->commit.new_links, nic->index))
			continue;
		error_set_text(&line, "warning: this attach removes %s from the saved filter",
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
			"warning: the saved filter enforces, but the new filter only observes until you run 'nvmescope filter reload --enforce'");
	if (change_ends_on_trial(change))
		return;
	for (enum filter_hook hook = 0; hook < FILTER_HOOKS; hook++)
		warn_of_removed_interfaces(change, &change->saved.interfaces[hook]);
}

/* A policy file knows nothing of what `filter deny` has added since it was written. */
static void warn_of_lifted_denials(const struct change *change)
{
	g_autoptr(GArray) differences = differences_new();
	struct error line;

	if (change->request->policy)
		differences_add_policy(differences, &change->running.policy,
				       &change->commit.policy);
	for (guint i = 0; i < differences->len; i++) {
		const struct difference *difference =
			&g_array_index(differences, struct difference, i);

		if (strcmp(difference->key, "deny") != 0 || difference->after[0])
			continue;
		error_set_text(&line, "warning: the new policy no longer denies %s",
			       difference->before);
		change->request->warn(line.text);
	}
}

static void warn_of_exports(const struct change *change)
{
	const struct entry_change *entries = &change->request->entries;
	const struct policy *policy = &change->commit.policy;

	if (change->request->kind != CHANGE_ENTRIES || !change->commit.swaps_policy)
		return;
	for (size_t i = 0; i < policy->listener_count; i++) {
		if (!listener_port_id(&policy->listeners[i]) ||
		    (entries->listener &&
		     strcasecmp(entries->listener, policy->listeners[i].name) != 0))
			continue;
		change->request->warn(
			"warning: this policy is from 'fabric export', whose list is now different: make the same change with 'nvmescope fabric export --allow' or 'unexport --allow'; 'fabric status' shows the difference");
		return;
	}
}

void change_warn_beforehand(const struct change *change)
{
	warn_of_effects(change);
	warn_of_replacing_saved(change);
	warn_of_lifted_denials(change);
	warn_of_exports(change);
}

void change_warn_of_bypasses(const struct change *change, const struct bypasses *bypasses)
{
	struct error line;

	for (size_t i = 0; i < bypasses->count && i < BYPASSES_SHOWN; i++) {
		/* `restore` reports these interfaces in its error. */
		if (bypasses->items[i].reason == BYPASS_SAVED &&
		    change->request->kind == CHANGE_RESTORE)
			continue;
		error_set_text(&line, "warning: %s", bypass_describe(&bypasses->items[i]).text);
		change->request->warn(line.text);
	}
	if (bypasses->count <= BYPASSES_SHOWN)
		return;
	error_set_text(&line, "warning: %zu more interfaces have no filter: --json lists them all",
		       bypasses->count - BYPASSES_SHOWN);
	change->request->warn(line.text);
}
