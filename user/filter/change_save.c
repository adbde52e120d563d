// SPDX-License-Identifier: MIT
/* Saves a committed change for the next boot. */
#include "filter/boot.h"
#include "filter/change_state.h"

static void add_interfaces(struct saved *saved, const struct links *links)
{
	for (size_t i = 0; i < links->count; i++) {
		const struct link *link = &links->items[i];
		struct strings *names = &saved->interfaces[link->hook];

		saved_remove_interface(saved, link->nic.name);
		strings_add(names, link->nic.name);
		strings_sort(names);
	}
}

/* A saved interface that is missing now stays saved, unless this attach starts from nothing. */
int change_save(struct change *change, bool *has_changed, struct error *error)
{
	const struct change_request *request = change->request;
	struct saved *saved = &change->saved;
	bool begins_to_enforce = change->commit.enforce && !saved->enforce;
	int result;

	if (request->kind == CHANGE_RESTORE || change_ends_on_trial(change))
		return 0;
	/* This read was put off until now: the file may be damaged, or its file system hung. */
	if (change_stops_enforcing(request)) {
		result = saved_read(request->places.state_dir, saved, error);
		if (result)
			return error_set(
				error, result, "not-saved",
				"the change is in force but not saved for the next boot: %s",
				error->text);
	}
	for (enum filter_hook hook = 0; hook < FILTER_HOOKS && !change->running.links.count; hook++)
		strings_free(&saved->interfaces[hook]);
	saved->enforce = change->commit.enforce;
	add_interfaces(saved, &change->running.links);
	add_interfaces(saved, &change->commit.new_links);
	*has_changed = saved_differs(request->places.state_dir, saved, &change->commit.policy);
	if (request->is_dry_run)
		return 0;
	/* First, so that a run that is killed in between has both still to do. */
	if (begins_to_enforce)
		boot_enable_unit(&request->places, request->warn);
	result = saved_write(request->places.state_dir, saved, &change->commit.policy, error);
	if (result)
		return error_set(
			error, result, "not-saved",
			"the change is in force but not saved for the next boot: %s; fix that and run 'nvmescope filter reload'",
			error->text);
	return 0;
}
