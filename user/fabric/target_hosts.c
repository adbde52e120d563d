// SPDX-License-Identifier: MIT
#include "fabric/target_hosts.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

#include "fabric/old_keys.h"
#include "sys/initiator.h"
#include "sys/target_tls.h"

static int read_unnamed(struct target_sockets *sockets, struct error *error)
{
	struct connections connections;
	int result = connections_read(&connections, error);

	sockets->count = 0;
	for (size_t i = 0; i < connections.count && !result; i++)
		target_sockets_add(sockets,
				   &(struct target_socket){ .ends = connections.items[i] });
	connections_free(&connections);
	return result;
}

int connected_hosts_read(const struct target *live, struct connected_hosts *hosts,
			 struct error *error)
{
	struct endpoint endpoint;

	*hosts = (struct connected_hosts){ .are_named = true };
	FOR_EACH_PART(port, live, PART_PORT) {
		if (!port->links.count || !port_endpoint(port, &endpoint))
			continue;
		hosts->are_named = !target_sockets_read(&hosts->sockets, &hosts->why_unnamed);
		return hosts->are_named ? 0 : read_unnamed(&hosts->sockets, error);
	}
	return 0;
}

static const struct target_socket *find_on_port(const struct connected_hosts *hosts,
						const struct endpoint *endpoint, bool is_listener)
{
	for (size_t i = 0; i < hosts->sockets.count; i++)
		if (hosts->sockets.items[i].is_listener == is_listener &&
		    endpoint_covers(endpoint, &hosts->sockets.items[i].ends.local))
			return &hosts->sockets.items[i];
	return NULL;
}

/* The list of connections leaves out this node's own. */
static bool is_connected_from_here(const char *nqn, struct error *why)
{
	struct fabric_paths paths;
	int result = fabric_paths_read(&paths, why);

	for (size_t i = 0; i < paths.count && !result; i++)
		if (!strcmp(paths.items[i].nqn, nqn))
			result = error_set(why, -EBUSY, "host-connected",
					   "this node is connected to it as %s",
					   paths.items[i].controller);
	g_free(paths.items);
	return result;
}

bool port_may_hide_hosts(const struct connected_hosts *hosts, const struct part *port,
			 const char *nqn, struct error *why)
{
	const struct target_socket *socket;
	struct endpoint endpoint;

	if (!port_endpoint(port, &endpoint))
		return error_set(
			why, -EBUSY, "host-connected",
			"port %s is not TCP, so nvmescope cannot tell whether a host is connected",
			port->name);
	if (hosts->are_named ? !find_on_port(hosts, &endpoint, true)
			     : port_probe(port) != PORT_LISTENING)
		return error_set(
			why, -EBUSY, "host-connected",
			"the listener on %s is not visible in this network namespace, so nvmescope cannot tell whether a host is connected",
			endpoint_format(&endpoint).text);
	if (hosts->are_named)
		return false;
	socket = find_on_port(hosts, &endpoint, false);
	if (!socket)
		return is_connected_from_here(nqn, why);
	return error_set(why, -EBUSY, "host-connected",
			 "%s is connected to %s, and its host NQN cannot be read (%.250s)",
			 address_format(&socket->ends.peer.address).text,
			 endpoint_format(&endpoint).text, hosts->why_unnamed.text);
}

const struct target_socket *connected_hosts_find(const struct connected_hosts *hosts,
						 const char *nqn, const char *host)
{
	for (size_t i = 0; i < hosts->sockets.count; i++) {
		const struct target_socket *socket = &hosts->sockets.items[i];

		if (!strcmp(socket->subsystem, nqn) && (!host || !strcmp(socket->host, host)))
			return socket;
	}
	return NULL;
}

/* A host has a socket for each queue of each path. */
static bool is_first_socket_of_host(const struct target_sockets *sockets, size_t index)
{
	const struct target_socket *socket = &sockets->items[index];

	for (const struct target_socket *other = sockets->items; other < socket; other++)
		if (other->has_key == socket->has_key && !strcmp(other->host, socket->host) &&
		    !strcmp(other->subsystem, socket->subsystem))
			return false;
	return true;
}

static void review_socket(const struct target *live, const struct target_socket *socket,
			  struct plan *plan)
{
	const struct part *subsystem = target_find(live, PART_SUBSYSTEM, "", socket->subsystem);
	const struct address_text peer = address_format(&socket->ends.peer.address);
	char host[4 * NQN_SIZE];

	if (!subsystem || part_is_on(subsystem, "attr_allow_any_host"))
		return;
	text_escape(host, sizeof(host), socket->host, ESCAPE_NON_ASCII);
	if (!strings_contain(&subsystem->links, socket->host))
		plan_note(
			plan, "removed-host-connected", SEVERITY_CRITICAL, host,
			"Run 'nvmescope fabric unexport NQN --host HOST --cut', or admit it again.",
			"%s is not admitted to %s, but is still connected from %s and can write.",
			host, subsystem->name, peer.text);
	else if (!socket->has_key && !subsystem_requires_tls(live, subsystem->name) &&
		 part_get(target_find(live, PART_HOST, "", socket->host), "dhchap_key")[0])
		plan_note(
			plan, "unauthenticated", SEVERITY_WARNING, host,
			"Give the host its key and connect it again. Without the key it loses its disks at the next reconnect.",
			"%s connected to %s from %s before it had a key, and has not authenticated.",
			host, subsystem->name, peer.text);
}

static void review_hidden(const struct target *live, const struct connected_hosts *hosts,
			  const struct part *port, struct plan *plan)
{
	struct error why;

	FOR_EACH_PART(subsystem, live, PART_SUBSYSTEM) {
		if (!strings_contain(&port->links, subsystem->name) ||
		    part_is_on(subsystem, "attr_allow_any_host") ||
		    !port_may_hide_hosts(hosts, port, subsystem->name, &why))
			continue;
		plan_note(plan, "not-read", SEVERITY_INFO, port->name,
			  "On each host that was removed, check that it has disconnected.",
			  "Port %s was not checked for removed hosts that are still connected: %s.",
			  port->name, why.text);
		return;
	}
}

void target_review_hosts(const struct targets *targets, struct plan *plan)
{
	const struct target *live = &targets->live;
	struct connected_hosts hosts;
	struct error why;

	plan_check(plan, connected_hosts_read(live, &hosts, &why), &why);
	for (size_t i = 0; i < hosts.sockets.count; i++)
		if (is_first_socket_of_host(&hosts.sockets, i))
			review_socket(live, &hosts.sockets.items[i], plan);
	old_keys_review(targets->state_dir, &hosts, plan);
	FOR_EACH_PART(port, live, PART_PORT)
		review_hidden(live, &hosts, port, plan);
	g_free(hosts.sockets.items);
}
