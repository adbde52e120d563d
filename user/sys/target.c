// SPDX-License-Identifier: MIT
#include "sys/target.h"

#include <glib.h>
#include <net/if.h>
#include <string.h>

#include "sys/nvmet.h"
#include "util/parse.h"

const struct part_type part_types[PART_KINDS] = {
	[PART_HOST] = { "host", "hosts", "nqn", .parent = PART_KINDS },
	[PART_SUBSYSTEM] = { "subsystem", "subsystems", "nqn", 0, PART_KINDS, "allowed_hosts",
			     PART_HOST },
	[PART_NAMESPACE] = { "namespace", "namespaces", "nsid", UINT32_MAX - 1,
			     .parent = PART_SUBSYSTEM },
	[PART_PORT] = { "port", "ports", "portid", UINT16_MAX, PART_KINDS, "subsystems",
			PART_SUBSYSTEM },
	[PART_ANA_GROUP] = { "ANA group", "ana_groups", "grpid", UINT16_MAX, .parent = PART_PORT },
	[PART_REFERRAL] = { "referral", "referrals", "name", .parent = PART_PORT },
};

struct part *target_find(const struct target *target, enum part_kind kind, const char *parent,
			 const char *name)
{
	FOR_EACH_PART(part, target, kind)
		if (!strcmp(part->name, name) && !strcmp(part->parent, parent))
			return part;
	return NULL;
}

struct part *target_match(const struct target *target, const struct part *part)
{
	return target_find(target, part->kind, part->parent, part->name);
}

struct part *target_add(struct target *target, enum part_kind kind, const char *parent,
			const char *name)
{
	struct part *part = target_find(target, kind, parent, name);

	if (part)
		return part;
	part = g_new0(struct part, 1);
	part->kind = kind;
	text_copy(part->name, sizeof(part->name), name);
	text_copy(part->parent, sizeof(part->parent), parent);
	target->parts = g_renew(struct part *, target->parts, target->count + 1);
	target->parts[target->count++] = part;
	return part;
}

static void merge_list(struct strings *into, const struct strings *from)
{
	for (size_t i = 0; i < from->count; i++)
		strings_add_unique(into, from->items[i]);
}

struct part *target_merge(struct target *target, const struct part *part)
{
	struct part *own = target_add(target, part->kind, part->parent, part->name);

	for (size_t i = 0; i + 1 < part->settings.count; i += 2)
		part_set(own, part->settings.items[i], part->settings.items[i + 1]);
	merge_list(&own->links, &part->links);
	merge_list(&own->allowed, &part->allowed);
	merge_list(&own->tls_keys, &part->tls_keys);
	if (part->wwid[0])
		text_copy(own->wwid, sizeof(own->wwid), part->wwid);
	if (part->size_bytes)
		own->size_bytes = part->size_bytes;
	if (part->discovery)
		own->discovery = part->discovery;
	return own;
}

static void part_free(struct part *part)
{
	strings_free(&part->settings);
	strings_free(&part->links);
	strings_free(&part->allowed);
	strings_free(&part->tls_keys);
	g_free(part);
}

void target_remove(struct target *target, struct part *part)
{
	size_t kept = 0;

	for (size_t i = 0; i < target->count; i++) {
		struct part *other = target->parts[i];

		if (other == part)
			continue;
		if (part_is_child(other, part))
			part_free(other);
		else
			target->parts[kept++] = other;
	}
	target->count = kept;
	part_free(part);
}

void target_free(struct target *target)
{
	for (size_t i = 0; i < target->count; i++)
		part_free(target->parts[i]);
	g_free(target->parts);
	strings_free(&target->keyring);
	*target = (struct target){ 0 };
}

static char **find_value(const struct part *part, const char *file)
{
	for (size_t i = 0; part && i + 1 < part->settings.count; i += 2)
		if (!strcmp(part->settings.items[i], file))
			return &part->settings.items[i + 1];
	return NULL;
}

const char *part_get(const struct part *part, const char *file)
{
	char **value = find_value(part, file);

	return value ? *value : "";
}

void part_set(struct part *part, const char *file, const char *value)
{
	char **old = find_value(part, file), *copy;

	if (!old) {
		strings_add(&part->settings, file);
		strings_add(&part->settings, value);
		return;
	}
	/* `value` may be the old text itself. */
	copy = g_strdup(value);
	g_free(*old);
	*old = copy;
}

bool part_has(const struct part *part, const char *file)
{
	return find_value(part, file);
}

bool part_is_on(const struct part *part, const char *file)
{
	return !strcmp(part_get(part, file), "1");
}

struct path part_dir(const struct part *part)
{
	const struct part_type *type = &part_types[part->kind];

	if (type->parent == PART_KINDS)
		return path_of(NVMET_CONFIG "/%s/%s", type->list, part->name);
	return path_of(NVMET_CONFIG "/%s/%s/%s/%s", part_types[type->parent].list, part->parent,
		       type->list, part->name);
}

struct path part_describe(const struct part *part)
{
	const struct part_type *type = &part_types[part->kind];

	if (type->parent == PART_KINDS)
		return path_of("%s %s", type->noun, part->name);
	return path_of("%s %s of %s%s", type->noun, part->name,
		       type->parent == PART_PORT ? "port " : "", part->parent);
}

bool part_is_child(const struct part *part, const struct part *parent)
{
	return part_types[part->kind].parent == parent->kind && !strcmp(part->parent, parent->name);
}

bool part_is_built_in(const struct part *part)
{
	return part->kind == PART_ANA_GROUP && !strcmp(part->name, "1");
}

bool part_is_unused(const struct target *live, const struct part *part)
{
	if (part->kind == PART_HOST)
		return !target_admits(live, part->name);
	if (part->kind == PART_SUBSYSTEM)
		return !target_serves(live, part->name);
	if (part->kind == PART_ANA_GROUP)
		part = target_find(live, PART_PORT, "", part->parent);
	if (part && part->kind == PART_PORT)
		return !part->links.count;
	return part && !part_is_on(part, "enable");
}

bool port_endpoint(const struct part *port, struct endpoint *endpoint)
{
	const struct in6_addr any_ipv4 = address_from_ipv4(INADDR_ANY);
	const char *service = part_get(port, "addr_trsvcid");
	uint64_t number = NVME_TCP_PORT;
	struct error ignored;
	char text[256];

	*endpoint = (struct endpoint){ 0 };
	if (strcmp(part_get(port, "addr_trtype"), "tcp") != 0 ||
	    (service[0] && (parse_u64(service, &number) || !number || number > UINT16_MAX)))
		return false;
	endpoint->port = (uint16_t)number;
	text_copy(text, sizeof(text), part_get(port, "addr_traddr"));
	text[strcspn(text, "%")] = '\0'; /* a link-local address names its interface */
	if (address_parse(text, &endpoint->address, &ignored) ||
	    address_compare(&endpoint->address, &any_ipv4) == 0)
		endpoint->address = in6addr_any;
	return true;
}

const char *address_zone(const char *address)
{
	const char *mark = strchr(address, '%');

	return mark ? mark + 1 : "";
}

uint32_t zone_index(const char *zone)
{
	uint64_t number = zone[0] ? if_nametoindex(zone) : 0;

	return number || (!parse_u64(zone, &number) && number <= UINT32_MAX) ? (uint32_t)number : 0;
}

enum port_state port_probe(const struct part *port)
{
	struct endpoint endpoint;

	port_endpoint(port, &endpoint);
	return connections_probe(&endpoint,
				 zone_index(address_zone(part_get(port, "addr_traddr"))));
}

bool target_serves(const struct target *target, const char *nqn)
{
	FOR_EACH_PART(port, target, PART_PORT)
		if (strings_contain(&port->links, nqn))
			return true;
	return false;
}

bool target_admits(const struct target *target, const char *host)
{
	FOR_EACH_PART(subsystem, target, PART_SUBSYSTEM)
		if (strings_contain(&subsystem->links, host))
			return true;
	return false;
}

size_t port_allowed(const struct target *target, const struct part *port, struct strings *prefixes)
{
	size_t without = 0;

	FOR_EACH_PART(subsystem, target, PART_SUBSYSTEM) {
		if (!port || !strings_contain(&port->links, subsystem->name))
			continue;
		without += !subsystem->allowed.count;
		for (size_t i = 0; i < subsystem->allowed.count; i++)
			strings_add_unique(prefixes, subsystem->allowed.items[i]);
	}
	return without;
}
