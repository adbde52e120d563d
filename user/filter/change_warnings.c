// SPDX-License-Identifier: MIT
/* Warnings about a change's side effects, and about the interfaces that it leaves open. */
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

		if (link->is_generic)
			change->request->warn(driver_generic_warning(&link->nic).text);
		else
			warn_of_drivers(change, link, driver_native_warning);
	}
	for (size_t i = 0; change->commit.swaps_program && i < running->links.count; i++)
		if (!running->links.items[i].is_generic)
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
	warn_of_removed_interfaces(change, &change->saved.native);
	warn_of_removed_interfaces(change, &change->saved.generic);
}

void change_warn_beforehand(const struct change *change)
{
	warn_of_effects(change);
	warn_of_replacing_saved(change);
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
