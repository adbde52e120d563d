// SPDX-License-Identifier: MIT
#include "fabric/unexport.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

#include "sys/nvmet.h"
#include "sys/target_tls.h"

#define MAX_CLOSING_PASSES 8

/* Refuses the plan if the host is connected. If `host` is NULL, any host counts. */
static void check_unused(const struct target *live, const struct connected_hosts *hosts,
			 const char *nqn, const char *host, struct plan *plan)
{
	const struct target_socket *socket = connected_hosts_find(hosts, nqn, host);
	struct error why;

	if (socket)
		plan_refuse(
			plan, -EBUSY, "host-connected",
			"%s is connected to it as %s: disconnect on that host first, or give --cut",
			address_format(&socket->ends.peer.address).text, socket->host);
	FOR_EACH_PART(port, live, PART_PORT)
		if (strings_contain(&port->links, nqn) &&
		    port_may_hide_hosts(hosts, port, nqn, &why))
			plan_refuse(
				plan, -EBUSY, why.id, "%.400s: give --cut%s", why.text,
				host ? ", which makes the subsystem's other hosts on that port reconnect"
				     : "");
}

/* A removed part cannot be restored exactly, so a failure never undoes a removal. */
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

		if (part_is_child(child, part) && !part_is_built_in(child))
			add_removal(plan, child, NULL);
	}
	for (size_t i = 0; part->kind == PART_SUBSYSTEM && i < part->links.count; i++)
		add_removal(plan, part, part->links.items[i]);
	add_removal(plan, part, NULL);
}

static void remove_unused_parts(struct target *saved)
{
	for (size_t i = 0; i < saved->count;) {
		struct part *part = saved->parts[i];
		bool is_unused =
			part->kind == PART_PORT
				? !part->links.count
				: part->kind == PART_HOST && !target_admits(saved, part->name);

		if (is_unused)
			target_remove(saved, part);
		i = is_unused ? 0 : i + 1;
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
		plan_refuse(plan, -ENOENT, "not-exported", "%s has no namespace %s", nqn, nsid);
}

static void remove_host(const struct export_request *request, const char *host,
			struct targets *targets, const struct connected_hosts *hosts,
			struct plan *plan)
{
	const struct part *live = target_find(&targets->live, PART_SUBSYSTEM, "", request->nqn);
	struct part *saved = target_find(&targets->saved, PART_SUBSYSTEM, "", request->nqn);
	const struct target_socket *socket = connected_hosts_find(hosts, request->nqn, host);
	bool is_live = live && strings_contain(&live->links, host);

	if (part_is_on(live, "attr_allow_any_host"))
		plan_refuse(plan, -EINVAL, "any-host-admitted",
			    "%s admits any host, so none can be removed from it", request->nqn);
	if (is_live)
		add_removal(plan, live, host);
	if (saved)
		tls_keys_forget_host(saved, host);
	if (!(saved && strings_remove(&saved->links, host)) && !is_live && !socket)
		plan_refuse(plan, -ENOENT, "not-exported", "%s does not admit %s", request->nqn,
			    host);
	if (!request->may_cut)
		check_unused(&targets->live, hosts, request->nqn, host, plan);
	if (socket)
		plan_note(plan, "cut", SEVERITY_INFO, host,
			  "On that host, run 'nvme disconnect' for the subsystem.",
			  "%s is connected from %s: --cut closes its connections to %s.", host,
			  address_format(&socket->ends.peer.address).text, request->nqn);
}

/* Unlinking ends the subsystem's connections on a port. The hosts that are admitted come back. */
static void reset_hidden_hosts(const struct target *live, const struct connected_hosts *hosts,
			       const char *nqn, struct plan *plan)
{
	struct error why;

	FOR_EACH_PART(port, live, PART_PORT) {
		struct step link;

		if (!strings_contain(&port->links, nqn) ||
		    !port_may_hide_hosts(hosts, port, nqn, &why))
			continue;
		add_removal(plan, port, nqn);
		link = part_step(plan, port, nqn, true);
		plan_append(plan, &link);
		plan_note(
			plan, "cut", SEVERITY_INFO, port->name,
			"No action is needed: hosts that are still admitted reconnect by themselves.",
			"--cut ends every connection to %s on port %s: %s.", nqn, port->name,
			why.text);
	}
}

static void plan_removals(const struct export_request *request, struct targets *targets,
			  const struct connected_hosts *hosts, struct plan *plan)
{
	bool is_whole = !request->nsid && !request->hosts.count && !request->allowed.count;
	const char *nqn = request->nqn;
	struct error why;

	if (!request->may_cut && (is_whole || request->nsid))
		check_unused(&targets->live, hosts, nqn, NULL, plan);
	if (is_whole)
		remove_subsystem(nqn, targets, plan);
	if (request->nsid)
		remove_namespace(nqn, plan_text(plan, "%u", request->nsid), targets, plan);
	for (size_t i = 0; i < request->hosts.count; i++) {
		remove_host(request, request->hosts.items[i], targets, hosts, plan);
		if (request->may_cut && connected_hosts_find(hosts, nqn, request->hosts.items[i]))
			plan_check(plan, connections_check_closing(&why), &why);
	}
	if (request->may_cut && request->hosts.count)
		reset_hidden_hosts(&targets->live, hosts, nqn, plan);
	remove_unused_parts(&targets->saved);
	if (request->allowed.count)
		unexport_plan_prefixes(request, targets, hosts, plan);
	else
		target_plan_saving(targets, plan);
}

void unexport_plan(const struct export_request *request, struct targets *targets, struct plan *plan)
{
	struct connected_hosts hosts;
	struct error why;

	if (!target_find(&targets->live, PART_SUBSYSTEM, "", request->nqn) &&
	    !target_find(&targets->saved, PART_SUBSYSTEM, "", request->nqn)) {
		plan_refuse(plan, -ENOENT, "not-exported",
			    "there is no subsystem '%.223s': see 'fabric status'", request->nqn);
		return;
	}
	if (!plan_check(plan, connected_hosts_read(&targets->live, &hosts, &why), &why))
		plan_removals(request, targets, &hosts, plan);
	g_free(hosts.sockets.items);
	for (size_t i = 0; i < plan->count; i++)
		plan->steps[i].is_extra = true;
}

/* Leaves in `found` the connections of the request's hosts that the subsystem no longer admits. */
static int find_removed(const struct export_request *request, const struct target *live,
			struct connections *found, struct error *error)
{
	const struct part *subsystem = target_find(live, PART_SUBSYSTEM, "", request->nqn);
	struct connected_hosts hosts;
	int result = connected_hosts_read(live, &hosts, error);

	*found = (struct connections){ 0 };
	found->items = g_malloc0_n(hosts.sockets.count, sizeof(*found->items));
	for (size_t i = 0; subsystem && i < hosts.sockets.count; i++) {
		const struct target_socket *socket = &hosts.sockets.items[i];

		if (!strcmp(socket->subsystem, request->nqn) &&
		    strings_contain(&request->hosts, socket->host) &&
		    !strings_contain(&subsystem->links, socket->host))
			found->items[found->count++] = socket->ends;
	}
	g_free(hosts.sockets.items);
	return result;
}

static int close_found(const struct connections *found, bool may_close, struct error *error)
{
	if (may_close)
		return connections_close(found, error);
	return error_set(
		error, -EBUSY, "host-connected",
		"the host is removed, but is connected from %s and can still write: run this again with --cut",
		address_format(&found->items[0].peer.address).text);
}

/* While a controller has one queue left, its host can add others, so look again after each pass. */
static int close_removed(const struct export_request *request, const struct target *live,
			 struct error *error)
{
	for (int pass = 0;; pass++) {
		struct connections found;
		int result = find_removed(request, live, &found, error);
		size_t count = found.count;

		if (!result && count)
			result = close_found(&found, request->may_cut && pass < MAX_CLOSING_PASSES,
					     error);
		connections_free(&found);
		if (result || !count)
			return result;
	}
}

int unexport_end_access(const struct export_request *request, struct error *error)
{
	struct target live;
	int result;

	if (!request->hosts.count)
		return 0;
	result = target_read_live(NVMET_CONFIG, &live, error);
	if (!result)
		result = close_removed(request, &live, error);
	target_free(&live);
	return result;
}

static bool serves_saved(const struct part *port, const struct target *saved)
{
	for (size_t i = 0; i < port->links.count; i++)
		if (target_find(saved, PART_SUBSYSTEM, "", port->links.items[i]))
			return true;
	return false;
}

/* Closes whole ports, since a host gives up permanently on an open port without its subsystem. */
void close_plan(const struct targets *targets, struct plan *plan)
{
	FOR_EACH_PART(port, &targets->live, PART_PORT) {
		if (!serves_saved(port, &targets->saved))
			continue;
		for (size_t i = 0; i < port->links.count; i++) {
			const char *nqn = port->links.items[i];

			add_removal(plan, port, nqn);
			if (!target_find(&targets->saved, PART_SUBSYSTEM, "", nqn))
				plan_note(
					plan, "not-saved", SEVERITY_WARNING, nqn,
					"Link it to the port again after 'fabric restore'.",
					"%s shares port %s, and is not among the exports that 'fabric restore' brings back.",
					nqn, port->name);
		}
	}
}
