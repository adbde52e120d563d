// SPDX-License-Identifier: MIT
#include "fabric/disconnection.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "fabric/saved_paths.h"
#include "sys/sysfs.h"
#include "sys/usage.h"

static bool selects(const struct disconnect_request *request, const struct fabric_path *path)
{
	const struct path_request *common = request->common;
	bool has_address = !request->addresses->count;

	for (size_t i = 0; i < request->addresses->count; i++)
		has_address |= fabric_address_is(&request->addresses->items[i].target,
						 &path->endpoint, path->zone);
	return has_address && !strcmp(path->nqn, common->nqn) &&
	       (!common->host_nqn[0] || !strcmp(common->host_nqn, path->host_nqn)) &&
	       (!common->source[0] || sources_equal(common->source, path->source)) &&
	       (!common->interface[0] || !strcmp(common->interface, path->interface));
}

/* A saved path that names no source is selected by the source that its live path has. */
static bool selects_saved(const struct disconnect_request *request,
			  const struct path_request *saved, const struct fabric_paths *paths)
{
	struct fabric_path path = { .endpoint = saved->target.endpoint };
	bool is_selected = false;

	for (size_t i = 0; i < paths->count; i++) {
		if (!path_request_matches(saved, &paths->items[i]))
			continue;
		if (!selects(request, &paths->items[i]))
			return false;
		is_selected = true;
	}
	WRITE(path.nqn, "%s", saved->nqn);
	WRITE(path.zone, "%s", saved->target.zone);
	WRITE(path.host_nqn, "%s", path_request_host(saved).text);
	WRITE(path.source, "%s", saved->source);
	WRITE(path.interface, "%s", saved->interface);
	return is_selected || selects(request, &path);
}

/* With multipath, the controller nvme5 reaches the disk nvme3n1 through nvme3c5n1. */
static bool can_reach(const struct fabric_path *path, const char *disk)
{
	const char *number = strrchr(disk, 'n');
	const struct path hidden =
		fabric_path_file(path, path_of("%.*sc%s%s", (int)(number - disk), disk,
					       path->controller + strlen("nvme"), number)
					       .text);
	char state[32];

	sysfs_read(AT_FDCWD, path_of("%s/ana_state", hidden.text).text, state, sizeof(state));
	return !strcmp(path->state, "live") &&
	       (sysfs_exists(AT_FDCWD, fabric_path_file(path, disk).text) ||
		(sysfs_exists(AT_FDCWD, hidden.text) &&
		 (!state[0] || g_str_has_suffix(state, "optimized"))));
}

static void check_disk(const struct disconnect_request *request, const struct fabric_paths *paths,
		       const char *disk, struct plan *plan)
{
	struct drive drive;
	struct error why;
	int result;

	for (size_t i = 0; i < paths->count; i++)
		if (!selects(request, &paths->items[i]) && can_reach(&paths->items[i], disk))
			return;
	result = drive_read(disk, &drive, &why);
	if (!result)
		result = usage_of_drive(&drive, USED_ANYHOW | USED_BY_READER, &why);
	if (result)
		plan_refuse(
			plan, result, why.id,
			"%s would have no usable path left, and %.350s: stop that, or give --force",
			disk, why.text);
}

static void list_disks(const char *dir, struct strings *disks)
{
	struct strings names;
	char digit[2];

	sysfs_list(AT_FDCWD, dir, &names);
	for (size_t i = 0; i < names.count; i++)
		if (sscanf(names.items[i], "nvme%*[0-9]n%1[0-9]", digit) == 1)
			strings_add_unique(disks, names.items[i]);
	strings_free(&names);
}

/* The controller's name is free for another as soon as it has gone. */
static int before_deleting(const struct step *step, struct error *error)
{
	g_autofree char *dir = g_path_get_dirname(step->path);
	char nqn[NQN_SIZE];

	(void)error;
	sysfs_read_label(AT_FDCWD, path_of("%s/subsysnqn", dir).text, nqn, sizeof(nqn));
	return strcmp(nqn, step->argument) ? STEP_NOT_NEEDED : 0;
}

static void plan_deletions(const struct disconnect_request *request,
			   const struct fabric_paths *paths, struct plan *plan)
{
	struct strings disks = { 0 };

	for (size_t i = 0; i < paths->count; i++) {
		const struct fabric_path *path = &paths->items[i];

		if (!selects(request, path))
			continue;
		list_disks(fabric_path_file(path, ".").text, &disks);
		list_disks(path_of("/sys/class/nvme-subsystem/%s", path->subsystem).text, &disks);
		plan_append(plan,
			    &(struct step){
				    .kind = STEP_SET,
				    .id = "disconnect",
				    .subject = path->controller,
				    .path = plan_copy(
					    plan, fabric_path_file(path, "delete_controller").text),
				    .value = "1",
				    .before = before_deleting,
				    .write = step_trigger,
				    .argument = path->nqn });
	}
	for (size_t i = 0; i < disks.count && !request->forces && !plan->result; i++)
		check_disk(request, paths, disks.items[i], plan);
	strings_free(&disks);
}

void disconnection_plan(const struct disconnect_request *request, const char *state_dir,
			struct plan *plan)
{
	struct path_requests saved;
	struct fabric_paths paths;
	struct error why;

	plan_check(plan, fabric_paths_read(&paths, &why), &why);
	plan_check(plan, saved_paths_read(state_dir, &saved, &why), &why);
	if (!plan->result) {
		for (size_t i = saved.count; i--;)
			if (selects_saved(request, &saved.items[i], &paths))
				saved_paths_remove(&saved, i);
		/* First, or the unit that is still retrying would connect them again. */
		saved_paths_plan(state_dir, &saved, plan);
		plan_deletions(request, &paths, plan);
	}
	if (!plan_count(plan, OUTCOME_PLANNED))
		plan_note(
			plan, "not-connected", SEVERITY_WARNING, request->common->nqn,
			"If it was not disconnected earlier, compare it with 'nvmescope fabric status'.",
			"No such path to %s is connected or saved.", request->common->nqn);
	plan_make_extra(plan, 0);
	path_requests_free(&saved);
	g_free(paths.items);
}
