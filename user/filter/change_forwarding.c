// SPDX-License-Identifier: MIT
/*
 * A port without an address also matches frames that only pass through the node, and the check of
 * established connections cannot see those. The program cannot exempt such frames, because NAT or a
 * routing rule may still deliver them to this node.
 */
#include <errno.h>

#include "filter/change_state.h"
#include "filter/forwarding.h"

/* The first port of `policy` that has no address and that `known` does not cover, or NULL. */
static const struct endpoint *find_port_without_address(const struct policy *policy,
							const struct policy *known)
{
	for (size_t i = 0; i < policy->listener_count; i++) {
		for (size_t j = 0; j < policy->listeners[i].port_count; j++) {
			const struct endpoint *port = &policy->listeners[i].ports[j];

			if (!endpoint_has_address(port) &&
			    !policy_match(known, &in6addr_any, port).listener)
				return port;
		}
	}
	return NULL;
}

/* `known` is the policy that already acts on these interfaces. */
static bool filters_forwarded_frames(const struct change *change, const struct links *links,
				     const struct policy *known, struct error *why)
{
	const struct endpoint *port = find_port_without_address(&change->commit.policy, known);
	struct error how;

	for (size_t i = 0; port && i < links->count; i++) {
		if (!nic_forwards(&change->running.nics, &links->items[i].nic, &how))
			continue;
		error_set_text(
			why,
			"%s, and %s has no address, so its allowlist would also apply to traffic for other machines",
			how.text, endpoint_format(port).text);
		return true;
	}
	return false;
}

int change_check_forwarding(const struct change *change, struct error *error)
{
	static const struct policy none;
	const struct running *running = &change->running;
	bool begins_to_enforce = change->commit.enforce && !running->enforce;
	struct error why;

	if (!filters_forwarded_frames(change, &change->commit.new_links, &none, &why) &&
	    !filters_forwarded_frames(change, &running->links,
				      begins_to_enforce ? &none : &running->policy, &why))
		return 0;
	/* `restore` only warns: if it failed, the target would be left unprotected or closed. */
	if (change->commit.enforce && change->request->kind != CHANGE_RESTORE)
		return error_set(
			error, -EPERM, "would-filter-forwarded",
			"%s; nothing was changed: give each port the target's address, as in --port ADDRESS:4420",
			why.text);
	error_set_text(&why, "warning: %s: give each port the target's address%s", why.text,
		       change->commit.enforce ? "" : " before you enforce");
	change->request->warn(why.text);
	return 0;
}
