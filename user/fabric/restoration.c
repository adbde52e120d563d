// SPDX-License-Identifier: MIT
/*
 * Restores the saved target. A host keeps retrying a closed port, but gives up permanently if the
 * port is open without its subsystem. So ports are opened last.
 */
#include <errno.h>
#include <string.h>

#include "fabric/target_keys.h"
#include "sys/target_settings.h"

/* Device names can change with every boot. */
static void find_device_by_wwid(struct part *namespace, struct plan *plan)
{
	struct drive drive;
	struct error why;

	if (!namespace->wwid[0])
		return;
	if (drive_find_wwid(namespace->wwid, &drive, &why))
		plan_refuse(plan, -ENODEV, "no-such-device", "%.200s is missing: %s",
			    part_get(namespace, "device_path"), why.text);
	else if (!paths_are_same_file(drive.node, part_get(namespace, "device_path")))
		part_set(namespace, "device_path", drive.node);
}

/* A second run leaves alone what was tuned since the first, such as a path's ANA state. */
static void keep_live_tuning(struct target *wanted, const struct target *live)
{
	for (size_t i = 0; i < wanted->count; i++) {
		struct part *part = wanted->parts[i];
		const struct part *present = target_match(live, part);

		if (!present || part_is_unused(live, present))
			continue;
		for (size_t j = 0; j < part->settings.count; j += 2) {
			const char *file = part->settings.items[j];

			if ((setting_is_optional(file) || g_str_has_prefix(file, "ana_")) &&
			    part_has(present, file))
				part_set(part, file, part_get(present, file));
		}
	}
}

/* The kernel holds the device open, whatever has become of its path. */
static bool is_served_already(const struct part *namespace, const struct target *live)
{
	const struct part *present = target_match(live, namespace);

	return namespace->kind == PART_NAMESPACE && part_is_on(present, "enable") &&
	       !strcmp(part_get(present, "device_path"), part_get(namespace, "device_path")) &&
	       !strcasecmp(part_get(present, "device_uuid"), part_get(namespace, "device_uuid"));
}

void restore_plan_subsystem(const struct targets *targets, const struct part *subsystem,
			    struct plan *plan)
{
	struct target wanted = { 0 };

	for (size_t i = 0; i < targets->saved.count; i++) {
		const struct part *part = targets->saved.parts[i];

		if (part == subsystem ||
		    (part->kind == PART_HOST && strings_contain(&subsystem->links, part->name)) ||
		    (part_is_child(part, subsystem) && !is_served_already(part, &targets->live)))
			target_merge(&wanted, part);
	}
	FOR_EACH_PART(namespace, &wanted, PART_NAMESPACE)
		find_device_by_wwid(namespace, plan);
	FOR_EACH_PART(namespace, &wanted, PART_NAMESPACE)
		backing_check(namespace, &wanted, &targets->live, plan);
	keep_live_tuning(&wanted, &targets->live);
	target_plan(&wanted, &targets->live, plan);
	target_free(&wanted);
}

void restore_plan_port(const struct targets *targets, const struct part *port,
		       const struct strings *ready, bool is_last_try, struct target *wanted,
		       struct plan *plan)
{
	const struct part *live = target_match(&targets->live, port);
	struct part *copy = target_merge(wanted, port);
	struct endpoint endpoint;

	for (size_t i = 0; i < port->links.count; i++)
		if (!strings_contain(ready, port->links.items[i]))
			strings_remove(&copy->links, port->links.items[i]);
	if (copy->links.count < port->links.count && !is_last_try && !(live && live->links.count))
		strings_free(&copy->links);
	if (port_endpoint(port, &endpoint) && port_probe(port) == PORT_NO_ADDRESS)
		plan_refuse(plan, -EADDRNOTAVAIL, "address-missing",
			    "this node does not have the address %s",
			    address_format(&endpoint.address).text);
	for (size_t i = 0; i < targets->saved.count; i++)
		if (part_is_child(targets->saved.parts[i], port))
			target_merge(wanted, targets->saved.parts[i]);
	keep_live_tuning(wanted, &targets->live);
	target_plan_parts(wanted, &targets->live, plan);
	keys_plan_loading(wanted, &targets->saved, &targets->live, TLS_KEYS_KEEP, plan);
	target_plan_opening(wanted, &targets->live, plan);
}
