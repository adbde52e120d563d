// SPDX-License-Identifier: MIT
#include "filter/learn.h"

static bool is_listed(const struct listener *listener, const struct in6_addr *address)
{
	for (size_t i = 0; i < listener->allowed_count; i++)
		if (address_compare(&listener->allowed[i].address, address) == 0)
			return true;
	return false;
}

static bool is_served(const struct listener *listener, const struct endpoint *local)
{
	for (size_t i = 0; i < listener->port_count; i++)
		if (endpoint_covers(&listener->ports[i], local))
			return true;
	return false;
}

int learn_policy(struct policy *policy, const struct nvmet *nvmet,
		 const struct connections *connections, size_t *connection_count,
		 struct error *error)
{
	const struct listener *listener = policy->listeners;
	int result = 0;

	*connection_count = 0;
	for (size_t i = 0; i < nvmet->port_count && !result; i++)
		result = policy_add_port(policy, &nvmet->ports[i], error);
	if (!result)
		result = policy_end_listener(policy, error); /* for the default ports */
	for (size_t i = 0; i < connections->count && !result; i++) {
		const struct connection *connection = &connections->items[i];

		if (!is_served(listener, &connection->local))
			continue;
		++*connection_count;
		if (!is_listed(listener, &connection->peer.address))
			result = policy_add_prefix(
				policy, &(struct prefix){ connection->peer.address, 128 }, error);
	}
	return result ? result : policy_end_listener(policy, error);
}
