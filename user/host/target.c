// SPDX-License-Identifier: MIT
#include "host/target.h"

#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "base/vector.h"
#include "host/nvmet.h"

const struct part_form part_forms[PART_KINDS] = {
	[PART_HOST] = { "hosts", "nqn", .parent = PART_KINDS },
	[PART_SUBSYSTEM] = { "subsystems", "nqn", 0, PART_KINDS, "allowed_hosts", PART_HOST },
	[PART_NAMESPACE] = { "namespaces", "nsid", UINT32_MAX - 1, .parent = PART_SUBSYSTEM },
	[PART_PORT] = { "ports", "portid", UINT16_MAX, PART_KINDS, "subsystems", PART_SUBSYSTEM },
	[PART_ANA_GROUP] = { "ana_groups", "grpid", UINT16_MAX, .parent = PART_PORT },
	[PART_REFERRAL] = { "referrals", "name", .parent = PART_PORT },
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
	struct part *part = target_find(target, kind, parent, name), **parts;

	if (part)
		return part;
	parts = vector_grow(target->parts, target->count, sizeof(struct part *));
	if (parts) {
		target->parts = parts;
		part = calloc(1, sizeof(*part));
	}
	if (!parts || !part) {
		target->out_of_memory = true;
		return NULL;
	}
	part->kind = kind;
	text_copy(part->name, sizeof(part->name), name);
	text_copy(part->parent, sizeof(part->parent), parent);
	parts[target->count++] = part;
	return part;
}

struct part *target_merge(struct target *target, const struct part *part)
{
	struct part *own = target_add(target, part->kind, part->parent, part->name);

	if (!own)
		return NULL;
	for (size_t i = 0; i + 1 < part->settings.count; i += 2)
		part_set(target, own, part->settings.items[i], part->settings.items[i + 1]);
	for (size_t i = 0; i < part->links.count; i++)
		target->out_of_memory |= strings_add_unique(&own->links, part->links.items[i]) != 0;
	for (size_t i = 0; i < part->allowed.count; i++)
		target->out_of_memory |=
			strings_add_unique(&own->allowed, part->allowed.items[i]) != 0;
	if (part->wwid[0])
		text_copy(own->wwid, sizeof(own->wwid), part->wwid);
	return own;
}

static void part_free(struct part *part)
{
	strings_free(&part->settings);
	strings_free(&part->links);
	strings_free(&part->allowed);
	free(part);
}

void target_remove(struct target *target, struct part *part)
{
	size_t kept = 0;

	for (size_t i = 0; i < target->count; i++) {
		struct part *other = target->parts[i];

		if (other == part)
			continue;
		if (part_forms[other->kind].parent == part->kind &&
		    !strcmp(other->parent, part->name))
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
	free(target->parts);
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

void part_set(struct target *target, struct part *part, const char *file, const char *value)
{
	char **old = find_value(part, file), *copy = old ? strdup(value) : NULL;

	if (copy) {
		free(*old);
		*old = copy;
	} else if (old || !part || strings_add(&part->settings, file) ||
		   strings_add(&part->settings, value)) {
		target->out_of_memory = true;
	}
}

bool part_is_on(const struct part *part, const char *file)
{
	return !strcmp(part_get(part, file), "1");
}

struct path part_folder(const struct part *part)
{
	const struct part_form *form = &part_forms[part->kind];

	if (form->parent == PART_KINDS)
		return path_of(NVMET_CONFIG "/%s/%s", form->list, part->name);
	return path_of(NVMET_CONFIG "/%s/%s/%s/%s", part_forms[form->parent].list, part->parent,
		       form->list, part->name);
}

bool setting_is_known(const char *file, size_t *group)
{
	static const char *const groups[] = { "attr_", "device_", "addr_", "param_",
					      "ana_",  "dhchap_", "resv_" };

	*group = 0;
	if (!strcmp(file, "enable") || !strcmp(file, "ana_grpid") || !strcmp(file, "buffered_io"))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		if (text_starts_with(file, groups[i]))
			*group = strlen(groups[i]) - 1;
	return *group && file[*group + 1] &&
	       !file[strspn(file, "abcdefghijklmnopqrstuvwxyz0123456789_")];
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

size_t port_allowed(const struct target *target, const struct part *port, struct strings *prefixes,
		    bool *failed)
{
	size_t without = 0;

	FOR_EACH_PART(subsystem, target, PART_SUBSYSTEM) {
		if (!port || !strings_contain(&port->links, subsystem->name))
			continue;
		without += !subsystem->allowed.count;
		for (size_t i = 0; i < subsystem->allowed.count; i++)
			*failed |= strings_add_unique(prefixes, subsystem->allowed.items[i]) != 0;
	}
	return without;
}
