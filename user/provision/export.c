// SPDX-License-Identifier: MIT
#include "provision/export.h"

#include <errno.h>
#include <string.h>
#include <uuid.h>

#include "filter/saved.h"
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

static void settle_port(const struct export_request *request, const struct targets *targets,
			const struct target *wanted, const struct part *port, struct plan *plan)
{
	const struct part *known = target_match(&targets->saved, port),
			  *live = target_match(&targets->live, port);
	struct endpoint endpoint, old;

	if (!port_endpoint(port, &endpoint))
		return;
	if (known && !(port_endpoint(known, &old) && endpoint_equals(&old, &endpoint)))
		plan_refuse(plan, -EEXIST, "port %s is saved with another address", port->name);
	FOR_EACH_PART(subsystem, wanted, PART_SUBSYSTEM)
		if (strings_contain(&port->links, subsystem->name) && !subsystem->allowed.count &&
		    !target_match(&targets->saved, subsystem) && !request->is_unfiltered)
			plan_refuse(
				plan, -EINVAL,
				"the filter's policy for %s would be empty: give --allow CIDR, or --no-filter",
				endpoint_format(&endpoint).text);
	for (size_t i = 0; live && request->allowed.count && i < live->links.count; i++) {
		const char *other = live->links.items[i];

		if (!strings_contain(&port->links, other) &&
		    !target_find(&targets->saved, PART_SUBSYSTEM, "", other))
			plan_note(
				plan, "shared-port", SEVERITY_WARNING, other,
				"Give its hosts with --allow too, before you enforce the policy.",
				"%s was set up by other means on %s, and the policy does not know its hosts.",
				other, endpoint_format(&endpoint).text);
	}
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
		for (size_t i = 0; i < request->allowed.count; i++)
			plan_check(
				plan,
				strings_add_unique(&subsystem->allowed, request->allowed.items[i]),
				NULL);
	}
	FOR_EACH_PART(namespace, wanted, PART_NAMESPACE) {
		backing_check(namespace, wanted, &targets->live, plan);
		check_saved_namespace(namespace, &targets->saved, plan);
		fix_identity(wanted, namespace, "device_uuid", targets);
	}
	FOR_EACH_PART(port, wanted, PART_PORT)
		settle_port(request, targets, wanted, port, plan);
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
