// SPDX-License-Identifier: MIT
#include "provision/export.h"

#include <errno.h>
#include <string.h>
#include <uuid.h>

#include "filter/saved.h"
#include "host/connections.h"
#include "host/nvmet.h"
#include "provision/target_review.h"

int targets_read(struct targets *targets, const char *state_folder, struct error *error)
{
	int result;

	*targets = (struct targets){ .state_folder = state_folder };
	result = target_read_live(NVMET_CONFIG, &targets->live, error);
	return result ? result : target_read_saved(state_folder, &targets->saved, error);
}

void targets_free(struct targets *targets)
{
	target_free(&targets->live);
	target_free(&targets->saved);
}

void target_take_subsystem(struct target *into, const struct target *from,
			   const struct part *subsystem)
{
	for (size_t i = 0; i < from->count; i++) {
		const struct part *part = from->parts[i], *port = part;
		struct part *copy;

		if (part_forms[part->kind].parent == PART_PORT)
			port = target_find(from, PART_PORT, "", part->parent);
		if (part != subsystem &&
		    !(part->kind == PART_HOST && strings_contain(&subsystem->links, part->name)) &&
		    !(part->kind == PART_NAMESPACE && !strcmp(part->parent, subsystem->name)) &&
		    !(port && port->kind == PART_PORT &&
		      strings_contain(&port->links, subsystem->name)))
			continue;
		copy = target_merge(into, part);
		if (copy && copy->kind == PART_PORT) {
			strings_free(&copy->links);
			into->out_of_memory |= strings_add(&copy->links, subsystem->name) != 0;
		}
	}
}

/* The kernel would make up new ones at each boot, and the initiators would refuse the namespace. */
static void fix_identity(struct target *wanted, struct part *part, const char *file,
			 const struct targets *targets)
{
	const char *known = part_get(target_match(&targets->saved, part), file);
	char text[40];
	uuid_t uuid;

	if (part_get(part, file)[0])
		return;
	if (!known[0])
		known = part_get(target_match(&targets->live, part), file);
	uuid_generate_random(uuid);
	uuid_unparse_lower(uuid, text);
	part_set(wanted, part, file,
		 known[0]			? known
		 : part->kind == PART_NAMESPACE ? text
						: path_of("%.8s%s", text, text + 24).text);
}

static void check_saved_namespace(const struct part *part, const struct target *saved,
				  struct plan *plan)
{
	FOR_EACH_PART(other, saved, PART_NAMESPACE) {
		bool is_same_place = other == target_match(saved, part);
		bool is_same_data = part->wwid[0] || other->wwid[0]
					    ? !strcmp(part->wwid, other->wwid)
					    : paths_agree(part_get(part, "device_path"),
							  part_get(other, "device_path"));

		if (is_same_place != is_same_data && part_is_on(other, "enable"))
			plan_refuse(
				plan, -EEXIST,
				"%.200s is saved as namespace %s of %s, which is in the way: see 'fabric unexport'",
				part_get(other, "device_path"), other->name, other->parent);
	}
}

static void settle_port(const struct export_request *request, const struct target *saved,
			struct part *port, struct plan *plan)
{
	const struct part *known = target_match(saved, port);
	struct endpoint endpoint, old;

	if (!port_endpoint(port, &endpoint))
		return;
	if (known && !(port_endpoint(known, &old) && endpoint_equals(&old, &endpoint)))
		plan_refuse(plan, -EEXIST, "port %s is saved with another address", port->name);
	for (size_t i = 0; i < request->allowed.count; i++)
		plan_check(plan, strings_add_unique(&port->allowed, request->allowed.items[i]),
			   NULL);
	if (!port->allowed.count && !known && !request->is_unfiltered)
		plan_refuse(
			plan, -EINVAL,
			"the filter's policy for %s would be empty: give --allow CIDR, or --no-filter",
			endpoint_format(&endpoint).text);
}

static void settle(const struct export_request *request, const struct targets *targets,
		   struct target *wanted, struct plan *plan)
{
	FOR_EACH_PART(subsystem, wanted, PART_SUBSYSTEM) {
		if (part_is_on(subsystem, "attr_allow_any_host") && !request->allows_any_host &&
		    !part_is_on(target_match(&targets->saved, subsystem), "attr_allow_any_host"))
			plan_refuse(plan, -EINVAL,
				    "%s would admit any host: say so with --allow-any-host",
				    subsystem->name);
		fix_identity(wanted, subsystem, "attr_serial", targets);
	}
	FOR_EACH_PART(namespace, wanted, PART_NAMESPACE) {
		backing_check(namespace, wanted, &targets->live, plan);
		check_saved_namespace(namespace, &targets->saved, plan);
		fix_identity(wanted, namespace, "device_uuid", targets);
	}
	FOR_EACH_PART(port, wanted, PART_PORT)
		settle_port(request, &targets->saved, port, plan);
}

void export_plan(const struct export_request *request, struct targets *targets,
		 struct target *wanted, struct plan *plan)
{
	settle(request, targets, wanted, plan);
	target_plan(wanted, &targets->live, plan);
	for (size_t i = 0; i < wanted->count; i++)
		target_merge(&targets->saved, wanted->parts[i]);
	target_plan_saving(targets, plan);
	target_review(wanted, plan);
	if (strcmp(targets->state_folder, DEFAULT_STATE_FOLDER) != 0 ||
	    !plan_enable_unit(plan, FABRIC_UNIT))
		plan_note(
			plan, "not-at-boot", SEVERITY_WARNING, "node",
			"Run 'make install' and export again, or have the boot run 'nvmescope fabric restore'.",
			"The exports will not return at boot: that takes the unit " FABRIC_UNIT
			" and the default --state-dir.");
}

/* The target does not say which subsystem a connection is for. */
static void check_unused(const struct part *port, struct plan *plan)
{
	struct connections connections;
	struct endpoint endpoint;
	struct error why;

	plan_check(plan, connections_read(&connections, &why), &why);
	for (size_t i = 0; i < connections.count && port_endpoint(port, &endpoint); i++)
		if (endpoint_covers(&endpoint, &connections.items[i].local))
			plan_refuse(
				plan, -EBUSY,
				"%s is connected to its port %s: disconnect there first, or give --cut",
				address_format(&connections.items[i].peer.address).text,
				endpoint_format(&endpoint).text);
	connections_free(&connections);
}

/* Nothing that is removed can be put back as it was, so no failure undoes these. */
static void add_removal(struct plan *plan, const struct part *part, const char *link)
{
	struct step step = part_step(plan, part, link, false);

	step.is_extra = true;
	plan_add(plan, &step);
}

static void remove_live(const struct target *live, const struct part *part, struct plan *plan)
{
	for (size_t i = 0; i < live->count; i++) {
		const struct part *child = live->parts[i];
		bool is_built_in = child->kind == PART_ANA_GROUP && !strcmp(child->name, "1");

		if (part_forms[child->kind].parent == part->kind &&
		    !strcmp(child->parent, part->name) && !is_built_in)
			add_removal(plan, child, NULL);
	}
	for (size_t i = 0; part->kind == PART_SUBSYSTEM && i < part->links.count; i++)
		add_removal(plan, part, part->links.items[i]);
	add_removal(plan, part, NULL);
}

static bool is_admitted(const struct target *target, const char *host)
{
	FOR_EACH_PART(subsystem, target, PART_SUBSYSTEM)
		if (strings_contain(&subsystem->links, host))
			return true;
	return false;
}

static void forget(struct target *saved, struct part *subsystem)
{
	FOR_EACH_PART(port, saved, PART_PORT)
		strings_remove(&port->links, subsystem->name);
	target_remove(saved, subsystem);
	for (size_t i = 0; i < saved->count;) {
		struct part *part = saved->parts[i];
		bool is_idle = part->kind == PART_PORT
				       ? !part->links.count
				       : part->kind == PART_HOST && !is_admitted(saved, part->name);

		if (is_idle)
			target_remove(saved, part);
		i = is_idle ? 0 : i + 1;
	}
}

void unexport_plan(const char *nqn, bool may_cut, struct targets *targets, struct plan *plan)
{
	const struct part *live = target_find(&targets->live, PART_SUBSYSTEM, "", nqn);
	struct part *saved = target_find(&targets->saved, PART_SUBSYSTEM, "", nqn);

	if (!live && !saved)
		plan_refuse(plan, -ENOENT, "there is no subsystem '%.223s': see 'fabric status'",
			    nqn);
	FOR_EACH_PART(port, &targets->live, PART_PORT) {
		if (!strings_contain(&port->links, nqn))
			continue;
		if (!may_cut)
			check_unused(port, plan);
		add_removal(plan, port, nqn);
		if (port->links.count == 1 && target_match(&targets->saved, port))
			remove_live(&targets->live, port, plan);
	}
	if (live)
		remove_live(&targets->live, live, plan);
	if (saved)
		forget(&targets->saved, saved);
	target_plan_saving(targets, plan);
	for (size_t i = 0; i < plan->count; i++)
		plan->steps[i].is_extra = true;
}

/* Names change with every boot. */
static void find_again(struct target *wanted, struct part *namespace, struct plan *plan)
{
	struct drive drive;
	struct error why;

	if (!namespace->wwid[0])
		return;
	if (drive_find_wwid(namespace->wwid, &drive, &why))
		plan_refuse(plan, -ENODEV, "%.200s is missing: %s",
			    part_get(namespace, "device_path"), why.text);
	else if (!paths_agree(drive.node, part_get(namespace, "device_path")))
		part_set(wanted, namespace, "device_path", drive.node);
}

void restore_plan(const struct targets *targets, const struct part *subsystem,
		  struct target *wanted, struct strings *missing, struct plan *plan)
{
	target_take_subsystem(wanted, &targets->saved, subsystem);
	FOR_EACH_PART(namespace, wanted, PART_NAMESPACE)
		find_again(wanted, namespace, plan);
	FOR_EACH_PART(namespace, wanted, PART_NAMESPACE)
		backing_check(namespace, wanted, &targets->live, plan);
	FOR_EACH_PART(port, wanted, PART_PORT) {
		struct endpoint endpoint;

		if (!port_endpoint(port, &endpoint) ||
		    connections_probe(&endpoint) != PORT_NO_ADDRESS)
			continue;
		plan_check(plan,
			   strings_add_unique(missing, address_format(&endpoint.address).text),
			   NULL);
		strings_free(&port->links);
	}
	target_plan(wanted, &targets->live, plan);
}
