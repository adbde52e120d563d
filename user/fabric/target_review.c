// SPDX-License-Identifier: MIT
#include "fabric/target_review.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "fabric/target_keys.h"
#include "sys/target_tls.h"
#include "sys/usage.h"

static void review_subsystem(const struct target *target, const struct part *subsystem,
			     struct plan *plan)
{
	const char *nqn = subsystem->name;

	if (part_is_on(subsystem, "attr_allow_any_host"))
		plan_note(plan, "any-host", SEVERITY_WARNING, nqn,
			  "List the hosts' NQNs instead, and filter the port by address.",
			  "%s admits any host that can reach it.", nqn);
	else if (!subsystem->links.count)
		plan_note(plan, "unreachable", SEVERITY_WARNING, nqn, "Add a host with --host.",
			  "%s admits no host.", nqn);
	if (!target_serves(target, nqn))
		plan_note(plan, "unreachable", SEVERITY_WARNING, nqn, "Add a port with --listen.",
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
	keys_review(target, plan);
	if (target->count && !has_tcp)
		plan_note(plan, "no-tcp-listener", SEVERITY_INFO, "target",
			  "No action is needed if that is intended. The filter guards only TCP.",
			  "The target has no TCP listener.");
}

void target_review_tlshd(const struct target *target, struct plan *plan)
{
	bool has_tls = false;

	FOR_EACH_PART(port, target, PART_PORT)
		has_tls |= port->links.count && port_has_tls(port);
	if (has_tls && !target->lacks_tls)
		keys_review_tlshd(plan);
}

/* The kernel keeps the device that it opened, and shows only the path that it was given. */
static void review_namespace(const struct part *namespace, const struct part *saved,
			     struct plan *plan)
{
	static const char remedy[] =
		"Restore the path: until then nothing shows which device is exported. When no host is using the device, export it by a persistent name.";
	const char *path = part_get(namespace, "device_path");
	struct drive drive;
	struct error why;

	if (!part_is_on(namespace, "enable"))
		return;
	if (path[0] != '/' || access(path, F_OK)) {
		plan_note(plan, "path-gone", SEVERITY_WARNING, namespace->parent, remedy,
			  "The enabled %s has the path %s, which does not resolve: %s.",
			  part_describe(namespace).text, path,
			  path[0] == '/' ? strerror(errno) : "it is relative");
		return;
	}
	if (drive_find(path, &drive, &why))
		return;
	if (saved && saved->wwid[0] && strcmp(saved->wwid, drive.wwid) != 0 &&
	    !strcmp(path, part_get(saved, "device_path")))
		plan_note(plan, "path-gone", SEVERITY_WARNING, namespace->parent, remedy,
			  "The enabled %s has the path %s, which now leads to %s and not to %s.",
			  part_describe(namespace).text, path, drive.name, saved->wwid);
	else if (usage_of_drive(&drive, USED_BY_MOUNT | USED_BY_SWAP | USED_BY_HOLDER, &why) ==
		 -EBUSY)
		plan_note(
			plan, "exported-in-use", SEVERITY_CRITICAL, drive.name,
			"Stop either the export or the local use immediately: each will corrupt what the other writes.",
			"%s is exported in %s, but %s.", path, namespace->parent, why.text);
}

static void review_keys(const struct part *host, struct plan *plan)
{
	for (size_t i = 0; i < host->settings.count; i += 2)
		if (key_is_public(host, host->settings.items[i]))
			plan_note(plan, "key-readable", SEVERITY_WARNING, host->name,
				  "Run 'chmod 600' on it, as 'fabric export' does.",
				  "Every user of this node can read %s/%s.", part_dir(host).text,
				  host->settings.items[i]);
}

void target_review_live(const struct targets *targets, struct plan *plan)
{
	struct endpoint endpoint;

	FOR_EACH_PART(namespace, &targets->live, PART_NAMESPACE)
		review_namespace(namespace, target_match(&targets->saved, namespace), plan);
	FOR_EACH_PART(host, &targets->live, PART_HOST)
		review_keys(host, plan);
	target_review_tlshd(&targets->live, plan);
	FOR_EACH_PART(port, &targets->live, PART_PORT)
		if (port->links.count && port_has_tls(port) && targets->live.lacks_tls)
			plan_note(
				plan, "protection-off", SEVERITY_CRITICAL, port->name,
				"Close the port, or boot a kernel with CONFIG_NVME_TARGET_TCP_TLS.",
				"Port %s is set to TLS, but this kernel has no TLS, so the traffic is not encrypted.",
				port->name);
	FOR_EACH_PART(port, &targets->live, PART_PORT)
		if (port->links.count && port_endpoint(port, &endpoint) &&
		    port_probe(port) == PORT_NO_ADDRESS)
			plan_note(plan, "not-listening", SEVERITY_WARNING,
				  endpoint_format(&endpoint).text,
				  "Check the interface and its addresses.",
				  "Port %s is on an address that this node does not have now.",
				  port->name);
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
