// SPDX-License-Identifier: MIT
#include "provision/target_review.h"

#include <errno.h>
#include <string.h>

#include "filter/saved.h"
#include "host/connections.h"
#include "host/usage.h"

static void review_subsystem(const struct target *target, const struct part *subsystem,
			     struct plan *plan)
{
	const char *nqn = subsystem->name;

	if (part_is_on(subsystem, "attr_allow_any_host"))
		plan_note(plan, "any-host", SEVERITY_WARNING, nqn,
			  "List the hosts' NQNs instead, and filter the port by address.",
			  "%s admits any host that can reach it.", nqn);
	else if (!subsystem->links.count)
		plan_note(plan, "unreachable", SEVERITY_WARNING, nqn, "Add one with --host.",
			  "%s admits no host.", nqn);
	if (!target_serves(target, nqn))
		plan_note(plan, "unreachable", SEVERITY_WARNING, nqn, "Add one with --listen.",
			  "%s is on no port.", nqn);
}

void target_review(const struct target *target, struct plan *plan)
{
	struct endpoint endpoint;
	bool has_tcp = false;

	FOR_EACH_PART(subsystem, target, PART_SUBSYSTEM)
		review_subsystem(target, subsystem, plan);
	FOR_EACH_PART(port, target, PART_PORT) {
		if (!port->links.count || !port_endpoint(port, &endpoint))
			continue;
		has_tcp = true;
		if (!endpoint_has_address(&endpoint))
			plan_note(plan, "any-address", SEVERITY_WARNING,
				  endpoint_format(&endpoint).text,
				  "Listen on the storage network's address only.",
				  "Port %s listens on every address of the node.", port->name);
	}
	if (target->count && !has_tcp)
		plan_note(plan, "no-tcp-listener", SEVERITY_INFO, "target",
			  "None, if that is meant. The filter guards only TCP.",
			  "The target has no TCP listener.");
}

static void review_namespace(const struct part *namespace, struct plan *plan)
{
	const char *path = part_get(namespace, "device_path");
	struct drive drive;
	struct error why;

	if (part_is_on(namespace, "enable") && !drive_find(path, &drive, &why) &&
	    usage_of_drive(&drive, USED_BY_MOUNT | USED_BY_SWAP | USED_BY_HOLDER, &why) == -EBUSY)
		plan_note(plan, "exported-in-use", SEVERITY_CRITICAL, drive.name,
			  "Stop one of the two at once: each will corrupt what the other writes.",
			  "%s is exported in %s, but %s.", path, namespace->parent, why.text);
}

static bool is_restored(const struct targets *targets, const struct part *part)
{
	const struct part *live = target_match(&targets->live, part);

	for (size_t i = 0; live && i < part->links.count; i++)
		if (!strings_contain(&live->links, part->links.items[i]))
			return false;
	return live && (!part_is_on(part, "enable") || part_is_on(live, "enable"));
}

void target_review_live(const struct targets *targets, struct plan *plan)
{
	struct endpoint endpoint;

	FOR_EACH_PART(namespace, &targets->live, PART_NAMESPACE)
		review_namespace(namespace, plan);
	FOR_EACH_PART(port, &targets->live, PART_PORT)
		if (port->links.count && port_endpoint(port, &endpoint) &&
		    connections_probe(&endpoint) == PORT_NO_ADDRESS)
			plan_note(plan, "not-listening", SEVERITY_WARNING,
				  endpoint_format(&endpoint).text,
				  "Check the interface and its addresses.",
				  "Port %s is on an address that this node does not have now.",
				  port->name);
	for (size_t i = 0; i < targets->saved.count; i++) {
		const struct part *part = targets->saved.parts[i];
		bool is_main = part->kind == PART_SUBSYSTEM || part->kind == PART_PORT ||
			       (part->kind == PART_NAMESPACE &&
				target_find(&targets->live, PART_SUBSYSTEM, "", part->parent));

		if (is_main && !is_restored(targets, part))
			plan_note(plan, "not-restored", SEVERITY_WARNING,
				  part->parent[0] ? part->parent : part->name,
				  "Run 'nvmescope fabric restore', which says what it lacks.",
				  "The saved %s %s is not live, or not wholly.",
				  part_forms[part->kind].id, part->name);
	}
	FOR_EACH_PART(subsystem, &targets->live, PART_SUBSYSTEM)
		if (!target_match(&targets->saved, subsystem))
			plan_note(
				plan, "not-saved", SEVERITY_INFO, subsystem->name,
				"To have it restored here, give the output of 'fabric save' to 'fabric export --config'.",
				"%s was set up by other means, and is not among the exports that return at boot.",
				subsystem->name);
}

static void review_port(const struct running *running, const struct endpoint *endpoint,
			const struct strings *allowed, const char *policy, struct plan *plan)
{
	const struct address_text name = endpoint_format(endpoint);
	struct prefix prefix;
	struct error why;

	if (!running->links.count ||
	    !policy_judge(&running->policy, &in6addr_any, endpoint).listener) {
		plan_note(
			plan, "unfiltered", allowed->count ? SEVERITY_WARNING : SEVERITY_INFO,
			name.text,
			plan_text(
				plan,
				"Give %s to 'nvmescope filter attach IFACE --policy', or to 'filter reload'.",
				policy),
			"The running filter does not guard %s.", name.text);
		return;
	}
	if (!running->enforce)
		plan_note(
			plan, "filter-observing", SEVERITY_INFO, name.text,
			"Once 'filter status' shows no known host as refused, run 'filter reload --enforce'.",
			"The filter only counts the strangers at %s.", name.text);
	for (size_t i = 0; i < allowed->count; i++) {
		struct in6_addr last;

		if (prefix_parse(allowed->items[i], &prefix, &why))
			continue;
		last = prefix_last(&prefix);
		if (!policy_judge(&running->policy, &prefix.address, endpoint).rule ||
		    !policy_judge(&running->policy, &last, endpoint).rule)
			plan_note(
				plan, "filter-refuses", SEVERITY_WARNING, name.text,
				plan_text(plan, "Give %s to 'nvmescope filter reload --policy'.",
					  policy),
				"%s was exported to %s, which the running filter does not wholly admit.",
				name.text, allowed->items[i]);
	}
}

void target_review_filter(const struct target *target, const struct targets *targets,
			  const char *pin_folder, struct plan *plan)
{
	const struct target *saved = &targets->saved;
	struct endpoint endpoint;
	struct running running;
	struct error why;
	int result = running_open(&running, pin_folder, PINS_READ, &why);

	FOR_EACH_PART(port, target, PART_PORT) {
		struct strings allowed = { 0 };
		bool failed = false;

		if (!port->links.count || !port_endpoint(port, &endpoint))
			continue;
		port_allowed(saved, target_match(saved, port), &allowed, &failed);
		plan_check(plan, failed, NULL);
		if (result)
			plan_note(plan, "not-read", SEVERITY_INFO, endpoint_format(&endpoint).text,
				  "Run it as root.", "The filter was not checked: %s.", why.text);
		else
			review_port(&running, &endpoint, &allowed,
				    plan_text(plan, "%s/" FABRIC_POLICY, targets->state_folder),
				    plan);
		strings_free(&allowed);
	}
	running_close(&running);
}

void paths_review(const struct fabric_paths *paths, struct plan *plan)
{
	for (const struct fabric_path *path = paths->items; path < paths->items + paths->count;
	     path++)
		if (strcmp(path->state, "live") != 0)
			plan_note(plan, "path-down", SEVERITY_WARNING, path->controller,
				  "Check the link, the target and its filter.",
				  "The path %s to %s (%s) is %s.", path->controller, path->nqn,
				  path->address, path->state);
}

/* An interface that does not exist lets nothing in. */
static int check_interfaces(const struct running *running, const struct strings *names,
			    struct error *error)
{
	for (size_t i = 0; i < names->count; i++) {
		const struct nic *nic = nics_find(&running->nics, names->items[i]);

		if (nic && !links_find(&running->links, nic->index))
			return error_set(
				error, -EAGAIN,
				"the saved filter is not on %s: run 'nvmescope filter restore', or give --ignore-filter",
				nic->name);
	}
	return 0;
}

int filter_check_restored(const struct filter_places *places, struct error *error)
{
	struct running running;
	struct saved saved;
	int result = saved_read(places->state_folder, &saved, error);

	if (!result && saved.enforce) {
		result = running_open_links(&running, places->pin_folder, PINS_READ, error);
		if (!result)
			result = check_interfaces(&running, &saved.native, error);
		if (!result)
			result = check_interfaces(&running, &saved.generic, error);
		running_close(&running);
	}
	saved_free(&saved);
	return result;
}
