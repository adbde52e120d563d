// SPDX-License-Identifier: MIT
/* From a command line to the parts of a target. */
#include <errno.h>
#include <string.h>

#include "fabric/target_drift.h"
#include "fabric/target_keys.h"
#include "sys/target_tls.h"
#include "util/parse.h"

/* Higher than every number in use, so that an initiator never sees new data under an old number. */
static struct path next_number(enum part_kind kind, const char *parent,
			       const struct targets *targets, const struct target *wanted)
{
	const struct target *all[] = { &targets->live, &targets->saved, wanted };
	uint64_t most = 0, number;

	for (size_t i = 0; i < 3; i++)
		FOR_EACH_PART(part, all[i], kind)
			if (!strcmp(part->parent, parent) && !parse_u64(part->name, &number) &&
			    number > most)
				most = number;
	return path_of("%llu", (unsigned long long)most + 1);
}

static const struct part *find_namespace(const struct target *target, const char *nqn,
					 const char *path)
{
	struct error ignored;
	struct drive drive;
	bool is_drive = !drive_find(path, &drive, &ignored);

	FOR_EACH_PART(part, target, PART_NAMESPACE)
		if (!strcmp(part->parent, nqn) &&
		    (part->wwid[0] ? is_drive && !strcmp(part->wwid, drive.wwid)
				   : paths_are_same_file(part_get(part, "device_path"), path)))
			return part;
	return NULL;
}

static void add_namespace(const struct export_request *request, const char *path,
			  const struct targets *targets, struct target *wanted)
{
	const struct part *known = find_namespace(&targets->live, request->nqn, path);
	struct part *part;

	if (!known)
		known = find_namespace(&targets->saved, request->nqn, path);
	part = target_add(wanted, PART_NAMESPACE, request->nqn,
			  known ? known->name
				: next_number(PART_NAMESPACE, request->nqn, targets, wanted).text);
	part_set(part, "device_path", path);
	if (request->uuid)
		part_set(part, "device_uuid", request->uuid);
	if (request->is_buffered)
		part_set(part, "buffered_io", "1");
	part_set(part, "enable", "1");
}

static const struct part *find_port(const struct target *target,
				    const struct fabric_address *address)
{
	struct endpoint own;

	FOR_EACH_PART(port, target, PART_PORT)
		if (port_endpoint(port, &own) &&
		    fabric_address_is(address, &own, address_zone(part_get(port, "addr_traddr"))))
			return port;
	return NULL;
}

static void add_port(const char *nqn, const char *listen, const struct targets *targets,
		     struct target *wanted, struct plan *plan)
{
	const struct target *all[] = { wanted, &targets->live, &targets->saved };
	const struct part *known = NULL;
	struct fabric_address address;
	const struct endpoint *endpoint = &address.endpoint;
	struct part *port;
	struct error why;
	bool is_ipv4;

	if (plan_check(plan, fabric_address_parse(listen, &address, &why), &why))
		return;
	for (size_t i = 0; i < 3 && !known; i++)
		known = find_port(all[i], &address);
	port = target_add(wanted, PART_PORT, "",
			  known ? known->name : next_number(PART_PORT, "", targets, wanted).text);
	if (known == port)
		return;
	is_ipv4 = address_is_ipv4(&endpoint->address) || strstr(listen, "0.0.0.0");
	part_set(port, "addr_trtype", "tcp");
	part_set(port, "addr_adrfam", is_ipv4 ? "ipv4" : "ipv6");
	part_set(port, "addr_traddr",
		 known					      ? part_get(known, "addr_traddr")
		 : is_ipv4 && !endpoint_has_address(endpoint) ? "0.0.0.0"
							      : fabric_address_host(&address).text);
	part_set(port, "addr_trsvcid", path_of("%u", endpoint->port).text);
	strings_add_unique(&port->links, nqn);
}

/* A new port without TLS would be a way around the others'. */
static void require_tls(const struct export_request *request, const struct targets *targets,
			struct target *wanted)
{
	if (!request->key_paths[KEY_TLS] &&
	    (request->is_exact || !subsystem_requires_tls(&targets->saved, request->nqn)))
		return;
	FOR_EACH_PART(port, wanted, PART_PORT) {
		part_set(port, "addr_tsas", "tls1.3");
		part_set(port, "addr_treq", "required");
	}
}

/* Copies the subsystem's saved hosts and ports, so that the user need not repeat them. */
static void add_saved(const char *nqn, const struct target *saved, struct target *wanted)
{
	const struct part *subsystem = target_find(saved, PART_SUBSYSTEM, "", nqn);

	if (!subsystem)
		return;
	target_take_subsystem(wanted, saved, subsystem);
	for (size_t i = wanted->count; i--;)
		if (wanted->parts[i]->kind == PART_NAMESPACE)
			target_remove(wanted, wanted->parts[i]);
}

void export_describe(const struct export_request *request, struct targets *targets,
		     struct target *wanted, struct plan *plan)
{
	struct part *subsystem;

	if (!request->is_exact) {
		save_live_subsystem(targets, request->nqn, plan);
		add_saved(request->nqn, &targets->saved, wanted);
	}
	subsystem = target_add(wanted, PART_SUBSYSTEM, "", request->nqn);
	if (request->hosts.count || request->allows_any_host)
		part_set(subsystem, "attr_allow_any_host", request->allows_any_host ? "1" : "0");
	for (size_t i = 0; i < request->hosts.count; i++) {
		target_add(wanted, PART_HOST, "", request->hosts.items[i]);
		strings_add_unique(&subsystem->links, request->hosts.items[i]);
	}
	for (size_t i = 0; i < request->devices.count; i++)
		add_namespace(request, request->devices.items[i], targets, wanted);
	for (size_t i = 0; i < request->listens.count; i++)
		add_port(request->nqn, request->listens.items[i], targets, wanted, plan);
	require_tls(request, targets, wanted);
	if (!subsystem->links.count && !part_is_on(subsystem, "attr_allow_any_host"))
		plan_refuse(plan, -EINVAL, "no-host-admitted",
			    "no host would be admitted: give --host NQN, or --allow-any-host");
	if (!request->devices.count &&
	    !target_find(&targets->saved, PART_SUBSYSTEM, "", request->nqn))
		plan_refuse(plan, -EINVAL, "missing-option", "%s is new, and needs a DEVICE",
			    request->nqn);
	if (!target_serves(wanted, request->nqn))
		plan_refuse(plan, -EINVAL, "missing-option",
			    "%s would be on no port: give --listen ADDRESS", request->nqn);
	keys_describe(request, wanted, plan);
}
