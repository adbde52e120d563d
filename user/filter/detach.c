// SPDX-License-Identifier: MIT
/* Detaching needs only the links, so that it works when the rest of the state is damaged. */
#include "filter/change.h"

#include <errno.h>

#include "filter/change_log.h"
#include "filter/saved.h"

/* Takes the names off the saved list. A name that is neither saved nor an interface is an error. */
static int remove_from_saved(const struct strings *names, const struct running *running,
			     struct saved *saved, struct error *error)
{
	for (size_t i = 0; i < names->count; i++) {
		const struct nic *nic = nics_find(&running->nics, names->items[i]);
		const struct link *bond = nic ? links_find(&running->links, nic->bond) : NULL;

		if (bond)
			return error_set(error, -EINVAL, "bond-member",
					 "%s has the filter through its bond: detach %s instead",
					 nic->name, bond->nic.name);
		if (!saved_remove_interface(saved, nic ? nic->name : names->items[i]) && !nic)
			return error_set(
				error, -ENODEV, "no-such-interface",
				"there is no interface '%.64s': 'nvmescope filter status' lists the interfaces that have the filter",
				names->items[i]);
	}
	return 0;
}

static int detach_links(const struct change_request *request, const struct running *running,
			struct saved *saved, struct change_outcome *outcome, struct error *error)
{
	for (size_t i = 0; i < running->links.count; i++) {
		const struct link *link = &running->links.items[i];
		bool detaches = running_is_named(running, link, request->interfaces);

		if (detaches && !request->is_dry_run) {
			int result = link_detach(link, &running->pins, error);

			if (result)
				return result;
		}
		if (detaches)
			saved_remove_interface(saved, link->nic.name);
		strings_add(detaches ? &outcome->detached : &outcome->interfaces, link->nic.name);
	}
	outcome->is_attached = outcome->interfaces.count;
	return 0;
}

/* Saved state that cannot be read or written does not stop the detach, and is reported after it. */
static int detach_and_save(const struct change_request *request, const struct running *running,
			   struct saved *saved, struct change_outcome *outcome, struct error *error)
{
	const char *state_dir = request->places.state_dir;
	struct error save_error;
	int save_result = saved_read(state_dir, saved, &save_error);
	int result = running_check_visible(running, error);

	if (result)
		return result;
	result = remove_from_saved(request->interfaces, running, saved, error);
	if (result)
		return result;
	result = detach_links(request, running, saved, outcome, error);
	if (result)
		return result;
	/* While the directory is there, a saved interface gets the filter as soon as it appears. */
	if (!request->is_dry_run && !outcome->is_attached &&
	    (save_result || !saved_has_interfaces(saved)))
		pins_destroy(&running->pins);
	outcome->saved_state = !save_result && saved_differs(state_dir, saved, &saved->policy);
	if (!save_result && !request->is_dry_run)
		save_result = saved_write(state_dir, saved, &saved->policy, &save_error);
	if (save_result)
		return error_set(
			error, save_result, "not-saved",
			"the filter is detached, but may be attached again at the next boot: %s",
			save_error.text);
	return 0;
}

int filter_detach(const struct change_request *request, struct change_outcome *outcome,
		  struct error *error)
{
	struct change_log log = change_log_of(request->places.state_dir, request->warn);
	struct saved saved = { 0 };
	struct running running;
	int result = running_open_links(&running, request->places.pin_dir, PINS_CHANGE, error);
	struct error unused;
	const bool is_known = !result && running.links.count && !running_read(&running, &unused);

	*outcome = (struct change_outcome){ .differences = differences_new() };
	if (!result)
		result = detach_and_save(request, &running, &saved, outcome, error);
	if (outcome->detached.count && !request->is_dry_run) {
		if (is_known)
			change_log_catch_up(&log, &running);
		change_log_plan(&log, NULL, false, &outcome->interfaces, 0);
		change_log_finish(&log, true);
	}
	saved_free(&saved);
	running_close(&running);
	change_log_close(&log);
	return result;
}
