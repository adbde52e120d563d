// SPDX-License-Identifier: MIT
/*
 * The saved target, brought back. A host that finds a port closed keeps trying, but one that finds
 * it open without its subsystem gives up for good. So the ports come last.
 */
#include <errno.h>
#include <string.h>

#include "host/connections.h"
#include "provision/export.h"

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

void restore_plan_subsystem(const struct targets *targets, const struct part *subsystem,
			    struct plan *plan)
{
	struct target wanted = { 0 };

	target_take_subsystem(&wanted, &targets->saved, subsystem);
	FOR_EACH_PART(namespace, &wanted, PART_NAMESPACE)
		find_again(&wanted, namespace, plan);
	FOR_EACH_PART(namespace, &wanted, PART_NAMESPACE)
		backing_check(namespace, &wanted, &targets->live, plan);
	FOR_EACH_PART(port, &wanted, PART_PORT)
		strings_free(&port->links);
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

	for (size_t i = 0; copy && i < port->links.count; i++)
		if (!strings_contain(ready, port->links.items[i]))
			strings_remove(&copy->links, port->links.items[i]);
	if (copy && copy->links.count < port->links.count && !is_last_try &&
	    !(live && live->links.count))
		strings_free(&copy->links);
	if (port_endpoint(port, &endpoint) && connections_probe(&endpoint) == PORT_NO_ADDRESS)
		plan_refuse(plan, -EADDRNOTAVAIL, "this node lacks the address %s",
			    address_format(&endpoint.address).text);
	if (copy && copy->links.count)
		target_plan(wanted, &targets->live, plan);
}
