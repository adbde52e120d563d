// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "host/connections.h"
#include "host/initiator.h"
#include "provision/export.h"

/* The target does not say which subsystem a connection is for. */
static void check_port_unused(const struct part *port, const struct connections *connections,
			      struct plan *plan)
{
	struct endpoint endpoint;

	if (!port_endpoint(port, &endpoint))
		plan_refuse(plan, -EBUSY,
			    "its port %s is not TCP, so a host may be connected unseen: give --cut",
			    port->name);
	for (size_t i = 0; i < connections->count; i++)
		if (endpoint_covers(&endpoint, &connections->items[i].local))
			plan_refuse(
				plan, -EBUSY,
				"%s is connected to its port %s: disconnect there first, or give --cut",
				address_format(&connections->items[i].peer.address).text,
				endpoint_format(&endpoint).text);
}

static void check_unused(const struct target *live, const char *nqn, struct plan *plan)
{
	struct connections connections;
	struct fabric_paths paths;
	struct error why;

	plan_check(plan, connections_read(&connections, &why), &why);
	FOR_EACH_PART(port, live, PART_PORT)
		if (strings_contain(&port->links, nqn))
			check_port_unused(port, &connections, plan);
	plan_check(plan, fabric_paths_read(&paths, &why), &why);
	for (size_t i = 0; i < paths.count; i++)
		if (!strcmp(paths.items[i].nqn, nqn))
			plan_refuse(
				plan, -EBUSY,
				"this node is connected to it as %s: disconnect first, or give --cut",
				paths.items[i].controller);
	connections_free(&connections);
	free(paths.items);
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

static void forget_idle(struct target *saved)
{
	for (size_t i = 0; i < saved->count;) {
		struct part *part = saved->parts[i];
		bool is_idle = part->kind == PART_PORT ? !part->links.count
						       : part->kind == PART_HOST &&
								 !target_admits(saved, part->name);

		if (is_idle)
			target_remove(saved, part);
		i = is_idle ? 0 : i + 1;
	}
}

static void remove_subsystem(const char *nqn, struct targets *targets, struct plan *plan)
{
	const struct part *live = target_find(&targets->live, PART_SUBSYSTEM, "", nqn);
	struct part *saved = target_find(&targets->saved, PART_SUBSYSTEM, "", nqn);

	FOR_EACH_PART(port, &targets->live, PART_PORT) {
		if (!strings_contain(&port->links, nqn))
			continue;
		add_removal(plan, port, nqn);
		if (port->links.count == 1 && target_match(&targets->saved, port))
			remove_live(&targets->live, port, plan);
	}
	if (live)
		remove_live(&targets->live, live, plan);
	FOR_EACH_PART(port, &targets->saved, PART_PORT)
		strings_remove(&port->links, nqn);
	if (saved)
		target_remove(&targets->saved, saved);
}

static void remove_namespace(const char *nqn, const char *nsid, struct targets *targets,
			     struct plan *plan)
{
	const struct part *live = target_find(&targets->live, PART_NAMESPACE, nqn, nsid);
	struct part *saved = target_find(&targets->saved, PART_NAMESPACE, nqn, nsid);

	if (live)
		add_removal(plan, live, NULL);
	if (saved)
		target_remove(&targets->saved, saved);
	else if (!live)
		plan_refuse(plan, -ENOENT, "%s has no namespace %s", nqn, nsid);
}

static void remove_admissions(const struct export_request *request, struct targets *targets,
			      struct plan *plan)
{
	const struct part *live = target_find(&targets->live, PART_SUBSYSTEM, "", request->nqn);
	struct part *saved = target_find(&targets->saved, PART_SUBSYSTEM, "", request->nqn);

	for (size_t i = 0; i < request->hosts.count; i++) {
		const char *host = request->hosts.items[i];
		bool is_live = live && strings_contain(&live->links, host);

		if (is_live)
			add_removal(plan, live, host);
		if (!(saved && strings_remove(&saved->links, host)) && !is_live)
			plan_refuse(plan, -ENOENT, "%s does not admit %s", request->nqn, host);
	}
	for (size_t i = 0; i < request->allowed.count; i++)
		if (!saved || !strings_remove(&saved->allowed, request->allowed.items[i]))
			plan_refuse(plan, -ENOENT, "%s has no --allow %s", request->nqn,
				    request->allowed.items[i]);
	if (saved && request->allowed.count && !saved->allowed.count)
		plan_refuse(plan, -EINVAL,
			    "without any --allow, the policy would no longer guard %s",
			    request->nqn);
}

void unexport_plan(const struct export_request *request, struct targets *targets, struct plan *plan)
{
	bool is_whole = !request->nsid && !request->hosts.count && !request->allowed.count;
	const char *nqn = request->nqn;

	if (!target_find(&targets->live, PART_SUBSYSTEM, "", nqn) &&
	    !target_find(&targets->saved, PART_SUBSYSTEM, "", nqn))
		plan_refuse(plan, -ENOENT, "there is no subsystem '%.223s': see 'fabric status'",
			    nqn);
	if (!request->may_cut && (is_whole || request->nsid))
		check_unused(&targets->live, nqn, plan);
	if (is_whole)
		remove_subsystem(nqn, targets, plan);
	if (request->nsid)
		remove_namespace(nqn, plan_text(plan, "%u", request->nsid), targets, plan);
	remove_admissions(request, targets, plan);
	forget_idle(&targets->saved);
	target_plan_saving(targets, plan);
	for (size_t i = 0; i < plan->count; i++)
		plan->steps[i].is_extra = true;
}
