// SPDX-License-Identifier: MIT
#include "filter/guard.h"

#include <errno.h>

#include "util/text.h"

/* Established connections that the new policy refuses. */
struct blocked {
	size_t count;
	const struct connection *first;
	struct strings peers;
};

static bool is_refused(const struct policy *policy, const struct connection *connection)
{
	return policy_refuses(policy, &connection->peer.address, &connection->local);
}

static bool may_cut(const struct guard *guard, const struct connection *connection)
{
	return prefixes_contain(guard->cuts, guard->cut_count, &connection->peer.address);
}

static void add_blocked(struct blocked *blocked, const struct connection *connection)
{
	if (!blocked->count++)
		blocked->first = connection;
	strings_add_unique(&blocked->peers, address_format(&connection->peer.address).text);
}

static struct error describe(const struct blocked *blocked)
{
	const size_t protocol = sizeof("tcp/") - 1;
	struct error text;
	char peers[256];

	error_set_text(&text, "the established connection from %s to %s",
		       endpoint_format(&blocked->first->peer).text + protocol,
		       endpoint_format(&blocked->first->local).text);
	if (blocked->count > 1) {
		strings_summarize(&blocked->peers, peers, sizeof(peers));
		text_append(text.text, sizeof(text.text), " and %zu more (from %s)",
			    blocked->count - 1, peers);
	}
	return text;
}

static int report_blocked(const struct guard *guard, const struct blocked *unintended,
			  const struct blocked *revoked, struct error *error)
{
	struct error line;

	if (unintended->count && guard->enforce)
		return error_set(
			error, -EPERM, "would-cut-initiator",
			"this policy would cut %s; nothing was changed: allow the peer, or add --cut%s%s to revoke it",
			describe(unintended).text, guard->cut_is_flag ? "" : " ",
			guard->cut_is_flag ? "" : unintended->peers.items[0]);
	if (unintended->count) {
		error_set_text(&line, "warning: if enforced, this policy would cut %s",
			       describe(unintended).text);
		guard->warn(line.text);
	}
	if (revoked->count) {
		error_set_text(
			&line,
			guard->enforce
				? "--cut revokes %s"
				: "warning: the filter only observes, so --cut does not close %s: add --enforce",
			describe(revoked).text);
		guard->warn(line.text);
	}
	return 0;
}

static int check_connections(const struct guard *guard, const struct connections *connections,
			     struct error *error)
{
	struct blocked unintended = { 0 }, revoked = { 0 };
	int result;

	for (size_t i = 0; i < connections->count; i++) {
		const struct connection *connection = &connections->items[i];

		/* Skip a connection that is already blocked, as one may be after a rollback. */
		if (is_refused(guard->policy, connection) &&
		    !(guard->before_drops && is_refused(guard->before, connection)))
			add_blocked(may_cut(guard, connection) ? &revoked : &unintended,
				    connection);
	}
	result = report_blocked(guard, &unintended, &revoked, error);
	strings_free(&unintended.peers);
	strings_free(&revoked.peers);
	return result;
}

static void warn_of_allowed_cuts(const struct guard *guard, const struct connections *connections)
{
	for (size_t i = 0; i < connections->count; i++) {
		const struct connection *connection = &connections->items[i];
		struct policy_match match;
		struct error line;

		if (!may_cut(guard, connection))
			continue;
		match = policy_match(guard->policy, &connection->peer.address, &connection->local);
		if (!match.rule)
			continue;
		error_set_text(
			&line,
			"warning: %s stays connected in spite of --cut: take %s out of the allowlist to revoke it",
			address_format(&connection->peer.address).text,
			prefix_format(match.rule).text);
		guard->warn(line.text);
		return;
	}
}

static void warn_of_ports(const struct guard *guard, const struct policy *policy, bool is_new)
{
	for (size_t i = 0; i < policy->listener_count; i++) {
		for (size_t j = 0; j < policy->listeners[i].port_count; j++) {
			const struct endpoint *port = &policy->listeners[i].ports[j];
			struct error line;

			if (is_new && connections_is_ephemeral_port(port->port))
				error_set_text(
					&line,
					"warning: an outgoing connection may get %s as its local port, and the filter would then drop its replies: add the port to net.ipv4.ip_local_reserved_ports",
					endpoint_format(port).text);
			else if (!is_new &&
				 !policy_match(guard->policy, &in6addr_any, port).listener)
				error_set_text(&line,
					       "warning: the new policy no longer protects %s",
					       endpoint_format(port).text);
			else
				continue;
			guard->warn(line.text);
		}
	}
}

/* A mistyped port or address would protect nothing, and look like a quiet network. */
static void warn_of_open_target(const struct guard *guard)
{
	for (size_t i = 0; i < guard->nvmet.port_count; i++) {
		const struct endpoint *port = &guard->nvmet.ports[i];
		struct error line;

		if (policy_match(guard->policy, &in6addr_any, port).listener)
			continue;
		error_set_text(&line,
			       "warning: nvmet has the port %s, which this policy leaves open%s",
			       endpoint_format(port).text,
			       endpoint_has_address(port) ? "" : " on some or all addresses");
		guard->warn(line.text);
	}
}

static bool is_listening(const struct guard *guard, const struct endpoint *port)
{
	for (size_t i = 0; i < guard->sockets.count; i++)
		if (endpoint_covers(port, &guard->sockets.items[i].local) ||
		    endpoint_covers(&guard->sockets.items[i].local, port))
			return true;
	return false;
}

/* A protected port that is in use may be opened only by a policy that names its ports. */
static int check_default_ports(const struct guard *guard, struct error *error)
{
	bool has_defaults = false;

	for (size_t i = 0; i < guard->policy->listener_count; i++)
		has_defaults |= guard->policy->listeners[i].has_default_ports;
	for (size_t i = 0; has_defaults && i < guard->before->listener_count; i++) {
		const struct listener *listener = &guard->before->listeners[i];

		for (size_t j = 0; j < listener->port_count; j++)
			if (!policy_match(guard->policy, &in6addr_any, &listener->ports[j])
				     .listener &&
			    is_listening(guard, &listener->ports[j]))
				return error_set(
					error, -EPERM, "would-open-port",
					"a listener with no port gets the default ports, which would leave %s open to everybody; nothing was changed: name the ports",
					endpoint_format(&listener->ports[j]).text);
	}
	return 0;
}

int guard_check(const struct guard *guard, const struct connections *connections,
		struct error *error)
{
	int result;

	for (size_t i = 0; i < guard->policy->listener_count && guard->enforce; i++) {
		const struct listener *listener = &guard->policy->listeners[i];

		if (!listener->allowed_count)
			return error_set(
				error, -EINVAL, "empty-allowlist",
				"listener '%s' has an empty allowlist, so enforcing would refuse every initiator: add --allow CIDR, or run 'nvmescope filter learn' while the initiators are connected",
				listener->name);
	}
	if (guard->before && guard->enforce) {
		result = check_default_ports(guard, error);
		if (result)
			return result;
	}
	result = check_connections(guard, connections, error);
	if (result)
		return result;
	if (!guard->is_restoring)
		warn_of_allowed_cuts(guard, connections);
	warn_of_ports(guard, guard->policy, true);
	warn_of_open_target(guard);
	if (guard->before)
		warn_of_ports(guard, guard->before, false);
	return 0;
}
