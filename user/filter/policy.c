// SPDX-License-Identifier: MIT
#include "filter/policy.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/array_size.h"
#include "util/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

static const struct endpoint default_ports[] = { { .port = 4420 }, { .port = 8009 } };

static struct listener *last_listener(const struct policy *policy)
{
	return &policy->listeners[policy->listener_count - 1];
}

static void append_listener(struct policy *policy, const char *name)
{
	struct listener listener = { .prefixes = g_array_new(false, false, sizeof(struct prefix)) };

	text_copy(listener.name, sizeof(listener.name), name);
	policy->listeners = g_renew(struct listener, policy->listeners, policy->listener_count + 1);
	policy->listeners[policy->listener_count++] = listener;
}

static void append_port(struct listener *listener, const struct endpoint *port)
{
	listener->ports = g_renew(struct endpoint, listener->ports, listener->port_count + 1);
	listener->ports[listener->port_count++] = *port;
}

void policy_ensure_listener(struct policy *policy)
{
	if (!policy->listener_count)
		append_listener(policy, DEFAULT_LISTENER_NAME);
}

void policy_add_default_listener(struct policy *policy)
{
	append_listener(policy, DEFAULT_LISTENER_NAME);
	last_listener(policy)->has_default_ports = true;
	for (size_t i = 0; i < ARRAY_SIZE(default_ports); i++)
		append_port(last_listener(policy), &default_ports[i]);
}

int policy_begin_listener(struct policy *policy, const char *name, struct error *error)
{
	if (name[strspn(name, NAME_CHARACTERS)] || strlen(name) >= LISTENER_NAME_SIZE)
		return error_set(
			error, -EINVAL, "bad-value",
			"'%.64s' is not a valid listener name: use up to 63 letters, digits, '.', '_' and '-'",
			name);
	for (size_t i = 0; i < policy->listener_count; i++)
		if (strcasecmp(name, policy->listeners[i].name) == 0)
			return error_set(error, -EINVAL, "given-twice",
					 "there is already a listener '%s': give each its own name",
					 name);
	append_listener(policy, name);
	return 0;
}

int policy_add_port(struct policy *policy, const struct endpoint *port, struct error *error)
{
	struct listener *own = last_listener(policy);

	for (const struct listener *other = policy->listeners; other <= own; other++) {
		for (size_t i = 0; i < other->port_count; i++) {
			if (!endpoint_equals(&other->ports[i], port))
				continue;
			if (other == own)
				return 0;
			return error_set(
				error, -EINVAL, "given-twice",
				"listeners '%s' and '%s' both have %s: a port can belong to only one listener",
				other->name, own->name, endpoint_format(port).text);
		}
	}
	if (policy_port_count(policy) == FILTER_MAX_LISTENERS)
		return error_set(error, -E2BIG, "too-many-entries",
				 "more than %d ports: to need fewer, give ports without addresses",
				 FILTER_MAX_LISTENERS);
	append_port(own, port);
	return 0;
}

int policy_add_prefix(struct policy *policy, const struct prefix *prefix, struct error *error)
{
	struct listener *own = last_listener(policy);

	if (policy_prefix_count(policy) == FILTER_MAX_PREFIXES)
		return error_set(error, -E2BIG, "too-many-entries",
				 "more than %d prefixes: merge some into larger networks",
				 FILTER_MAX_PREFIXES);
	g_array_append_vals(own->prefixes, prefix, 1);
	own->allowed = &g_array_index(own->prefixes, struct prefix, 0);
	own->allowed_count = own->prefixes->len;
	return 0;
}

/* A prefix comes before those within it. */
static int compare_prefixes(const void *left, const void *right)
{
	const struct prefix *a = left, *b = right;
	int order = address_compare(&a->address, &b->address);

	return order ? order : a->length - b->length;
}

static int compare_ports(const void *left, const void *right)
{
	const struct endpoint *a = left, *b = right;

	if (a->is_udp != b->is_udp)
		return a->is_udp - b->is_udp;
	return a->port != b->port ? a->port - b->port : address_compare(&a->address, &b->address);
}

int policy_end_listener(struct policy *policy, struct error *error)
{
	struct listener *own = last_listener(policy);
	size_t defaults = own->port_count ? 0 : ARRAY_SIZE(default_ports), kept = 1;

	own->has_default_ports |= defaults > 0;
	for (size_t i = 0; i < defaults; i++) {
		int result = policy_add_port(policy, &default_ports[i], error);

		if (result)
			return result;
	}
	qsort(own->ports, own->port_count, sizeof(*own->ports), compare_ports);
	if (!own->allowed_count)
		return 0;
	qsort(own->allowed, own->allowed_count, sizeof(*own->allowed), compare_prefixes);
	for (size_t i = 1; i < own->allowed_count; i++)
		if (compare_prefixes(&own->allowed[kept - 1], &own->allowed[i]) != 0)
			own->allowed[kept++] = own->allowed[i];
	g_array_set_size(own->prefixes, (guint)kept); /* shrinking does not move the elements */
	own->allowed_count = kept;
	return 0;
}

void policy_free(struct policy *policy)
{
	for (size_t i = 0; i < policy->listener_count; i++) {
		g_free(policy->listeners[i].ports);
		g_array_unref(policy->listeners[i].prefixes);
	}
	g_free(policy->listeners);
	*policy = (struct policy){ 0 };
}

size_t policy_port_count(const struct policy *policy)
{
	size_t count = 0;

	for (size_t i = 0; i < policy->listener_count; i++)
		count += policy->listeners[i].port_count;
	return count;
}

size_t policy_prefix_count(const struct policy *policy)
{
	size_t count = 0;

	for (size_t i = 0; i < policy->listener_count; i++)
		count += policy->listeners[i].allowed_count;
	return count;
}

bool listener_has_port(const struct listener *listener, const struct endpoint *port)
{
	return listener->port_count &&
	       bsearch(port, listener->ports, listener->port_count, sizeof(*port), compare_ports);
}

bool listener_has_prefix(const struct listener *listener, const struct prefix *prefix)
{
	return listener->allowed_count &&
	       bsearch(prefix, listener->allowed, listener->allowed_count, sizeof(*prefix),
		       compare_prefixes);
}

bool prefixes_contain(const struct prefix *prefixes, size_t count, const struct in6_addr *address)
{
	for (size_t i = 0; i < count; i++)
		if (prefix_contains(&prefixes[i], address))
			return true;
	return false;
}

/* Tries each length, longest first: a node may have tens of thousands of connections to check. */
static const struct prefix *find_rule(const struct listener *listener,
				      const struct in6_addr *source)
{
	struct prefix key = { *source, 128 };

	while (listener->allowed_count) {
		const struct prefix *rule =
			bsearch(&key, listener->allowed, listener->allowed_count, sizeof(key),
				compare_prefixes);

		if (rule)
			return prefix_contains(rule, source) ? rule : NULL;
		if (!key.length--)
			break;
		key.address.s6_addr[key.length / 8] &= (uint8_t) ~(0x80U >> key.length % 8);
	}
	return NULL;
}

struct policy_match policy_match(const struct policy *policy, const struct in6_addr *source,
				 const struct endpoint *target)
{
	struct policy_match match = { .reason = REASON_OTHER_TRAFFIC };

	for (size_t i = 0; i < policy->listener_count; i++) {
		for (size_t j = 0; j < policy->listeners[i].port_count; j++) {
			const struct endpoint *port = &policy->listeners[i].ports[j];

			if (endpoint_covers(port, target) &&
			    (!match.port || endpoint_has_address(port))) {
				match.listener = &policy->listeners[i];
				match.port = port;
			}
		}
	}
	if (match.listener) {
		match.rule = find_rule(match.listener, source);
		match.reason = match.rule ? REASON_ALLOWED : REASON_NOT_ALLOWED;
	}
	return match;
}

bool policy_refuses(const struct policy *policy, const struct in6_addr *source,
		    const struct endpoint *target)
{
	return policy_match(policy, source, target).reason == REASON_NOT_ALLOWED;
}
