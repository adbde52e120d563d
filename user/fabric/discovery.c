// SPDX-License-Identifier: MIT
#include "fabric/discovery.h"

#include <errno.h>
#include <string.h>

#include "fabric/removal.h"
#include "filter/coverage.h"
#include "sys/nvmet.h"
#include "sys/target_tls.h"
#include "util/parse.h"

/* The ports' ids count up from their TCP port's number. */
#define MAX_PORTS 256

/* One without a subsystem is what a run that was killed has left. */
static bool is_discovery_port(const struct part *port, const struct target *saved)
{
	const char *service = part_get(port, "addr_trsvcid");
	uint64_t id, number = NVME_DISCOVERY_PORT;

	if (port->links.count)
		return port->links.count == 1 && !strcmp(port->links.items[0], DISCOVERY_SUBSYSTEM);
	return !target_match(saved, port) && !parse_u64(port->name, &id) &&
	       id - NVME_DISCOVERY_PORT < MAX_PORTS &&
	       (!service[0] || (!parse_u64(service, &number) && number == NVME_DISCOVERY_PORT));
}

void discovery_split(struct target *from, const struct target *saved, struct target *discovery)
{
	*discovery = (struct target){ 0 };
	for (size_t i = 0; i < from->count;) {
		struct part *part = from->parts[i];

		if (part->kind == PART_PORT
			    ? !is_discovery_port(part, saved)
			    : part->kind != PART_SUBSYSTEM ||
				      strcmp(part->name, DISCOVERY_SUBSYSTEM) != 0) {
			i++;
			continue;
		}
		target_merge(discovery, part);
		for (size_t j = 0; j < from->count; j++)
			if (part_is_child(from->parts[j], part))
				target_merge(discovery, from->parts[j]);
		target_remove(from, part);
		i = 0;
	}
}

static bool wants_discovery(const struct target *saved, const struct part *port)
{
	FOR_EACH_PART(subsystem, saved, PART_SUBSYSTEM)
		if (subsystem->discovery == DISCOVERY_ON &&
		    strings_contain(&port->links, subsystem->name))
			return true;
	return false;
}

/* A referral has one address that must mean the same to the host, and cannot ask for TLS. */
static bool can_be_referred_to(const struct part *port)
{
	struct endpoint endpoint;

	return port_endpoint(port, &endpoint) && endpoint_has_address(&endpoint) &&
	       !IN6_IS_ADDR_LINKLOCAL(&endpoint.address) && !port_has_tls(port);
}

static bool is_referred_to(const struct target *saved, const struct part *port)
{
	return wants_discovery(saved, port) && can_be_referred_to(port);
}

static struct endpoint endpoint_of(const struct part *port)
{
	struct endpoint endpoint;

	port_endpoint(port, &endpoint);
	return endpoint;
}

static bool is_at(const struct part *port, const struct part *other)
{
	const struct endpoint a = endpoint_of(port), b = endpoint_of(other);

	return !address_compare(&a.address, &b.address);
}

static const struct part *find_covering(const struct target *target, const struct endpoint *wanted)
{
	struct endpoint endpoint;

	FOR_EACH_PART(port, target, PART_PORT)
		if (port->links.count && port_endpoint(port, &endpoint) &&
		    endpoint_covers(&endpoint, wanted))
			return port;
	return NULL;
}

static void copy_address(struct part *to, const struct part *port, uint16_t service)
{
	part_set(to, "addr_trtype", "tcp");
	part_set(to, "addr_adrfam", part_get(port, "addr_adrfam"));
	part_set(to, "addr_traddr", part_get(port, "addr_traddr"));
	part_set(to, "addr_trsvcid", path_of("%u", service).text);
}

/* Also to the same subsystems' ports on other addresses, so that a host gets every path. */
static void add_referrals(const struct target *saved, const struct part *port, const char *id,
			  struct target *discovery)
{
	FOR_EACH_PART(other, saved, PART_PORT) {
		const struct endpoint endpoint = endpoint_of(other);
		struct part *referral;
		bool is_shared = false;

		for (size_t i = 0; i < port->links.count; i++)
			is_shared |= strings_contain(&other->links, port->links.items[i]);
		if (!is_shared || !is_referred_to(saved, other))
			continue;
		referral = target_add(discovery, PART_REFERRAL, id,
				      endpoint_format(&endpoint).text + strlen("tcp/"));
		copy_address(referral, other, endpoint.port);
		part_set(referral, "enable", "1");
	}
}

/* It is filtered only if every port that it is for is. */
static void add_port(const struct target *saved, const struct part *first, const char *id,
		     struct target *discovery)
{
	struct part *own = target_add(discovery, PART_PORT, "", id);
	size_t unfiltered = 0;

	copy_address(own, first, NVME_DISCOVERY_PORT);
	strings_add(&own->links, DISCOVERY_SUBSYSTEM);
	FOR_EACH_PART(port, saved, PART_PORT) {
		if (!is_referred_to(saved, port) || !is_at(port, first))
			continue;
		unfiltered += port_allowed(saved, port, &own->allowed);
		add_referrals(saved, port, id, discovery);
	}
	if (unfiltered)
		strings_free(&own->allowed);
}

void discovery_describe(const struct target *saved, struct target *discovery)
{
	unsigned int id = NVME_DISCOVERY_PORT;

	*discovery = (struct target){ 0 };
	FOR_EACH_PART(port, saved, PART_PORT) {
		struct endpoint endpoint = endpoint_of(port);

		endpoint.port = NVME_DISCOVERY_PORT;
		if (!is_referred_to(saved, port) || find_covering(saved, &endpoint) ||
		    find_covering(discovery, &endpoint))
			continue;
		while (target_find(saved, PART_PORT, "", path_of("%u", id).text))
			id++;
		if (id < NVME_DISCOVERY_PORT + MAX_PORTS)
			add_port(saved, port, path_of("%u", id++).text, discovery);
	}
}

static bool is_enforced(const char *state_dir, struct endpoint endpoint)
{
	struct error ignored;
	bool is_saved;

	coverage_is_saved(state_dir, &endpoint, &is_saved, &ignored);
	return is_saved;
}

/* Whether the filter guards every export on the port's address, but not the port. */
static bool lacks_filter(const struct targets *targets, const struct part *own)
{
	bool has_port = false;

	FOR_EACH_PART(port, &targets->saved, PART_PORT) {
		if (!is_referred_to(&targets->saved, port) || !is_at(port, own))
			continue;
		if (!is_enforced(targets->state_dir, endpoint_of(port)))
			return false;
		has_port = true;
	}
	return has_port && !is_enforced(targets->state_dir, endpoint_of(own));
}

static int check_can_open(const struct targets *targets, const struct part *own, bool reloads,
			  struct error *why)
{
	const struct filter_places places = { DEFAULT_PIN_DIR, targets->state_dir };
	const struct endpoint endpoint = endpoint_of(own);

	if (!reloads && lacks_filter(targets, own))
		return error_set(
			why, -EAGAIN, "unfiltered",
			"the filter guards the exports but not this port: reload it with " FABRIC_POLICY
			", or add the port to your own policy");
	if (find_covering(&targets->discovery, &endpoint))
		return 0;
	if (target_match(&targets->live, own))
		return error_set(why, -EEXIST, "export-conflict", "another port has its id, %s",
				 own->name);
	if (port_probe(own) != PORT_FREE)
		return error_set(why, -EADDRINUSE, "cannot-listen",
				 "something else listens there, or the node lacks the address");
	return coverage_check_port(&places, &endpoint, why);
}

static void note_closed(const char *subject, const char *why, struct plan *plan)
{
	plan_note(
		plan, "no-discovery", SEVERITY_INFO, subject,
		"Hosts can give nvme-cli the export's own port with --trsvcid. After a change, 'nvmescope fabric restore' opens it.",
		"A plain 'nvme discover' does not work for %s: %s.", subject, why);
}

static bool is_open(const struct targets *targets, const struct target *opening,
		    struct endpoint endpoint)
{
	return find_covering(&targets->live, &endpoint) ||
	       (opening && find_covering(opening, &endpoint));
}

static bool has_open_port(const struct targets *targets, const struct target *opening,
			  const struct target *all, const struct part *own)
{
	FOR_EACH_PART(referral, all, PART_REFERRAL)
		if (part_is_child(referral, own) && is_at(referral, own) &&
		    is_open(targets, opening, endpoint_of(referral)))
			return true;
	return false;
}

static void choose_ports(const struct targets *targets, const struct target *opening,
			 struct target *wanted, struct plan *plan)
{
	struct target all;
	struct error why;

	discovery_describe(&targets->saved, &all);
	FOR_EACH_PART(own, &all, PART_PORT) {
		const struct endpoint endpoint = endpoint_of(own);

		if (!has_open_port(targets, opening, &all, own))
			continue;
		if (check_can_open(targets, own, plan_has(plan, "filter"), &why)) {
			note_closed(endpoint_format(&endpoint).text, why.text, plan);
			continue;
		}
		part_set(target_add(wanted, PART_SUBSYSTEM, "", DISCOVERY_SUBSYSTEM), "attr_serial",
			 "discovery");
		target_merge(wanted, own);
		FOR_EACH_PART(referral, &all, PART_REFERRAL)
			if (part_is_child(referral, own) &&
			    is_open(targets, opening, endpoint_of(referral)))
				target_merge(wanted, referral);
	}
	target_free(&all);
}

static struct part *find_unwanted(const struct target *live, const struct target *wanted)
{
	/* Backwards, since the subsystem can go only after its ports. */
	for (enum part_kind kind = PART_KINDS; kind--;) {
		FOR_EACH_PART(part, live, kind) {
			const struct part *own = target_match(wanted, part);

			if (own ? kind == PART_PORT && !is_at(part, own) : !part_is_built_in(part))
				return part;
		}
	}
	return NULL;
}

void discovery_plan(struct targets *targets, const struct target *opening, struct plan *plan)
{
	const size_t first = plan->count;
	struct target wanted = { 0 };

	choose_ports(targets, opening, &wanted, plan);
	for (struct part *part; (part = find_unwanted(&targets->discovery, &wanted));)
		plan_remove_part(plan, &targets->discovery, part);
	if (wanted.count)
		target_plan(&wanted, &targets->discovery, plan);
	plan_make_extra(plan, first);
	target_free(&wanted);
}

void discovery_review(const struct targets *targets, struct plan *plan)
{
	struct target wanted = { 0 };

	choose_ports(targets, NULL, &wanted, plan);
	FOR_EACH_PART(own, &wanted, PART_PORT) {
		const struct endpoint endpoint = endpoint_of(own);

		if (!find_covering(&targets->discovery, &endpoint))
			note_closed(endpoint_format(&endpoint).text, "the port is closed", plan);
	}
	target_free(&wanted);
	FOR_EACH_PART(own, &targets->discovery, PART_PORT) {
		const struct endpoint endpoint = endpoint_of(own);

		if (own->links.count && lacks_filter(targets, own))
			plan_note(
				plan, "unfiltered", SEVERITY_WARNING,
				endpoint_format(&endpoint).text,
				"Add the port to the filter's policy, or close it with 'nvmescope fabric export --no-discovery'.",
				"The filter guards the exports, but not their discovery port %s.",
				endpoint_format(&endpoint).text);
	}
	FOR_EACH_PART(port, &targets->saved, PART_PORT) {
		struct endpoint endpoint;

		if (wants_discovery(&targets->saved, port) && !can_be_referred_to(port) &&
		    port_endpoint(port, &endpoint))
			note_closed(
				endpoint_format(&endpoint).text,
				"hosts cannot be referred to a port with TLS, on every address, or on a link-local one",
				plan);
	}
}
