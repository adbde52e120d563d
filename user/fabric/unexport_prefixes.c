// SPDX-License-Identifier: MIT
/*
 * Removing an --allow. The target does not check source addresses, so only the filter can block
 * one.
 */
#include <errno.h>
#include <string.h>

#include "fabric/discovery.h"
#include "fabric/target_filter.h"
#include "fabric/unexport.h"
#include "filter/policy_file.h"

struct removal {
	const struct strings *removed_hosts;
	const struct connected_hosts *hosts;
	bool may_cut;
	const struct filter_coverage *filter;
	const struct target *saved;   /* without the prefixes */
	const struct part *subsystem; /* in `saved` */
	bool is_filter_ours;	      /* a reload would lose nothing that was added by hand */
	bool needs_reload;
	struct plan *plan;
};

static bool is_port_open(const struct target *live, const struct endpoint *endpoint)
{
	struct endpoint own;

	FOR_EACH_PART(port, live, PART_PORT)
		if (port->links.count && port_endpoint(port, &own) &&
		    endpoint_covers(endpoint, &own))
			return true;
	return false;
}

/* Our policy may lack what was exported since the last reload, and may list removed ports. */
static bool is_listener_ours(const struct listener *listener, const struct targets *targets,
			     const struct target *discovery)
{
	const char *id = listener_port_id(listener);
	const struct part *port = id ? target_find(&targets->saved, PART_PORT, "", id) : NULL;
	struct strings allowed = port_prefixes(&targets->saved, port);
	const struct strings *known = &allowed;
	struct endpoint endpoint;
	bool is_ours;

	FOR_EACH_PART(own, discovery, PART_PORT) {
		if (!port_endpoint(own, &endpoint) || !endpoint_equals(&endpoint, listener->ports))
			continue;
		port = own;
		known = &own->allowed;
	}
	is_ours = id && !(listener->denials && listener->denials->len) &&
		  (port ? port_endpoint(port, &endpoint) &&
				   endpoint_equals(&endpoint, listener->ports)
			: !is_port_open(&targets->live, listener->ports));
	for (size_t i = 0; port && i < listener->allowed_count; i++)
		is_ours &= prefixes_cover(known, &listener->allowed[i]);
	strings_free(&allowed);
	return is_ours;
}

bool filter_is_ours(const struct targets *targets)
{
	struct target discovery;
	struct running running;
	struct error ignored;
	bool is_ours = !running_open(&running, DEFAULT_PIN_DIR, PINS_READ, &ignored);

	discovery_describe(&targets->saved, &discovery);
	for (size_t i = 0; is_ours && i < running.policy.listener_count; i++)
		is_ours = is_listener_ours(&running.policy.listeners[i], targets, &discovery);
	target_free(&discovery);
	running_close(&running);
	return is_ours;
}

bool filter_needs_reload(const struct targets *targets)
{
	g_autofree char *now = NULL, *wanted = NULL;
	struct plan unused = { 0 };
	struct running running;
	struct policy policy;
	struct error ignored;

	target_policy(&targets->saved, &policy, &unused);
	if (!running_open(&running, DEFAULT_PIN_DIR, PINS_READ, &ignored) && running.links.count &&
	    running.trial != TRIAL_PENDING && policy.listener_count && !unused.result) {
		now = policy_listeners_to_text(&running.policy);
		wanted = policy_listeners_to_text(&policy);
	}
	running_close(&running);
	policy_free(&policy);
	plan_free(&unused);
	return g_strcmp0(now, wanted) != 0;
}

/* Whether the policy admits some of `removed` to the port that is not among the `kept`. */
static bool admits_removed(const struct policy *policy, const struct endpoint *endpoint,
			   const struct prefix *removed, const struct strings *kept)
{
	const struct listener *listener = policy_match(policy, &in6addr_any, endpoint).listener;

	for (size_t i = 0; listener && i < listener->allowed_count; i++) {
		const struct prefix *rule = &listener->allowed[i];

		if ((prefix_covers(rule, removed) && !prefixes_cover(kept, removed)) ||
		    (prefix_covers(removed, rule) && !prefixes_cover(kept, rule)))
			return true;
	}
	return false;
}

static void check_filter(struct removal *removal, const struct endpoint *endpoint,
			 const struct prefix *removed, const struct strings *kept)
{
	const struct running *running = &removal->filter->running;
	const struct address_text name = prefix_format(removed);

	if (!running->links.count) {
		if (admits_removed(&removal->filter->saved.policy, endpoint, removed, kept))
			plan_refuse(
				removal->plan, -EBUSY, "filter-not-restored",
				"the saved filter admits %s and is not running: run 'nvmescope filter restore' first",
				name.text);
		return;
	}
	if (running->trial == TRIAL_PENDING)
		plan_refuse(
			removal->plan, -EBUSY, "rollback-pending",
			"the filter has an unconfirmed change, and its rollback could admit %s again: confirm the change first",
			name.text);
	if (!admits_removed(&running->policy, endpoint, removed, kept))
		return;
	removal->needs_reload = true;
	if (!removal->is_filter_ours)
		plan_refuse(removal->plan, -EBUSY, "other-policy-admits",
			    "the filter admits %s to %s by a policy that is not " FABRIC_POLICY
			    ": first remove it from that policy, with 'nvmescope filter reload'",
			    name.text, endpoint_format(endpoint).text);
}

static void check_socket(const struct removal *removal, const struct target_socket *socket,
			 bool is_shut_out)
{
	const struct address_text peer = address_format(&socket->ends.peer.address);
	bool is_of_subsystem =
		!removal->hosts->are_named || !strcmp(socket->subsystem, removal->subsystem->name);

	if (is_shut_out && !removal->may_cut)
		plan_refuse(removal->plan, -EBUSY, "host-connected",
			    "%s is connected to %s: disconnect on that host first, or give --cut",
			    peer.text, endpoint_format(&socket->ends.local).text);
	if (!is_shut_out && is_of_subsystem &&
	    !strings_contain(removal->removed_hosts, socket->host))
		plan_refuse(
			removal->plan, -EBUSY, "cut-ineffective",
			"%s is connected to %s, and the filter would not keep it out: remove its host too, with --host %s --cut",
			peer.text, endpoint_format(&socket->ends.local).text,
			socket->host[0] ? socket->host : "NQN");
}

static void check_port(struct removal *removal, const struct part *port,
		       const struct endpoint *endpoint, const struct prefix *removed)
{
	struct strings kept = port_prefixes(removal->saved, port);
	bool is_enforced = filter_enforces(removal->filter, endpoint);

	check_filter(removal, endpoint, removed, &kept);
	for (size_t i = 0; i < removal->hosts->sockets.count; i++) {
		const struct target_socket *socket = &removal->hosts->sockets.items[i];
		const struct prefix peer = { socket->ends.peer.address, 128 };

		if (!socket->is_listener && endpoint_covers(endpoint, &socket->ends.local) &&
		    prefix_covers(removed, &peer) &&
		    !prefixes_cover(&removal->subsystem->allowed, &peer))
			check_socket(removal, socket, is_enforced && !prefixes_cover(&kept, &peer));
	}
	if (!prefixes_cover(&removal->subsystem->allowed, removed) &&
	    (!is_enforced || prefixes_overlap(&kept, removed)))
		plan_note(removal->plan, "still-admitted", SEVERITY_WARNING,
			  prefix_format(removed).text,
			  "To end a host's access, remove its NQN with --host.",
			  "%s can still reach %s: %s.", prefix_format(removed).text,
			  endpoint_format(endpoint).text,
			  is_enforced ? "another --allow on that port admits some or all of it"
				      : "no filter is enforcing on that port");
	strings_free(&kept);
}

static void check_prefix(struct removal *removal, const char *text)
{
	struct endpoint endpoint;
	struct prefix removed;
	struct error why;

	if (plan_check(removal->plan, prefix_parse(text, &removed, &why), &why))
		return;
	FOR_EACH_PART(port, removal->saved, PART_PORT)
		if (strings_contain(&port->links, removal->subsystem->name) &&
		    port_endpoint(port, &endpoint))
			check_port(removal, port, &endpoint, &removed);
}

bool remove_prefixes(struct remover *remover, const char *nqn, const struct strings *allowed,
		     const struct strings *hosts, bool is_filter_ours)
{
	struct targets *targets = remover->targets;
	const struct filter_places places = { DEFAULT_PIN_DIR, targets->state_dir };
	struct part *subsystem = target_find(&targets->saved, PART_SUBSYSTEM, "", nqn);
	struct filter_coverage filter;
	struct removal removal = { hosts,	   &remover->hosts,	 remover->may_cut,
				   &filter,	   &targets->saved,	 subsystem,
				   is_filter_ours, .plan = remover->plan };
	struct error why;

	if (!allowed->count)
		return false;
	plan_check(remover->plan, coverage_open(&filter, &places, &why), &why);
	for (size_t i = 0; i < allowed->count; i++)
		strings_remove(&subsystem->allowed, allowed->items[i]);
	if (!subsystem->allowed.count)
		plan_refuse(remover->plan, -EINVAL, "would-unguard-port",
			    "without any --allow, the policy would no longer guard %s", nqn);
	for (size_t i = 0; i < allowed->count; i++)
		check_prefix(&removal, allowed->items[i]);
	coverage_close(&filter);
	return removal.needs_reload;
}
