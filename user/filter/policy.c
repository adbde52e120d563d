// SPDX-License-Identifier: MIT
#include "filter/policy.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/array_size.h"
#include "util/text.h"

#define RANGES_PER_DENIAL 2
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

static const struct endpoint default_ports[] = { { .port = 4420 }, { .port = 8009 } };

static struct listener *last_listener(const struct policy *policy)
{
	return &policy->listeners[policy->listener_count - 1];
}

static void append_listener(struct policy *policy, const char *name)
{
	struct listener listener = { .prefixes = g_array_new(false, false, sizeof(struct prefix)),
				     .comments = g_hash_table_new_full(g_str_hash, g_str_equal,
								       g_free, g_free),
				     .denials = g_array_new(false, false, sizeof(struct denial)) };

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

/* A denial takes up to two of the program's ranges. */
static int check_room(const struct policy *policy, size_t added, struct error *error)
{
	size_t ranges = added + policy_prefix_count(policy);

	for (size_t i = 0; i < policy->listener_count; i++)
		ranges += RANGES_PER_DENIAL * (size_t)policy->listeners[i].denials->len;
	if (ranges > FILTER_MAX_PREFIXES)
		return error_set(error, -E2BIG, "too-many-entries",
				 "more than %d prefixes: merge some into larger networks",
				 FILTER_MAX_PREFIXES);
	return 0;
}

static void follow_prefixes(struct listener *listener)
{
	listener->allowed = &g_array_index(listener->prefixes, struct prefix, 0);
	listener->allowed_count = listener->prefixes->len;
}

int policy_add_prefix(struct policy *policy, const struct prefix *prefix, struct error *error)
{
	struct listener *own = last_listener(policy);
	const int result = check_room(policy, 1, error);

	if (result)
		return result;
	g_array_append_vals(own->prefixes, prefix, 1);
	follow_prefixes(own);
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

/* Where the prefix is, or belongs, among sorted items that each begin with one. */
static guint place_of(GArray *items, const struct prefix *prefix, bool *is_there)
{
	const size_t size = g_array_get_element_size(items);
	guint low = 0, high = items->len;

	while (low < high) {
		const guint middle = low + (high - low) / 2;

		if (compare_prefixes(items->data + middle * size, prefix) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	*is_there = low < items->len && !compare_prefixes(items->data + low * size, prefix);
	return low;
}

static void clean_comment(char clean[COMMENT_SIZE], const char *comment)
{
	g_autofree char *valid = g_utf8_make_valid(comment, -1);
	size_t used = 0;

	for (const char *at = g_strstrip(valid); *at; at = g_utf8_next_char(at)) {
		const gunichar letter =
			g_unichar_isprint(g_utf8_get_char(at)) ? g_utf8_get_char(at) : ' ';

		if (used + (size_t)g_unichar_to_utf8(letter, NULL) >= COMMENT_SIZE)
			break;
		used += (size_t)g_unichar_to_utf8(letter, clean + used);
	}
	clean[used] = '\0';
	g_strstrip(clean);
}

void listener_set_comment(struct listener *listener, const struct prefix *prefix,
			  const char *comment)
{
	char clean[COMMENT_SIZE];

	if (!comment)
		return;
	clean_comment(clean, comment);
	g_hash_table_insert(listener->comments, g_strdup(prefix_format(prefix).text),
			    g_strdup(clean));
}

const char *listener_comment(const struct listener *listener, const struct prefix *prefix)
{
	const char *comment =
		g_hash_table_size(listener->comments)
			? g_hash_table_lookup(listener->comments, prefix_format(prefix).text)
			: NULL;

	return comment ? comment : "";
}

int policy_insert_allowed(struct policy *policy, struct listener *listener,
			  const struct prefix *prefix, const char *comment, struct error *error)
{
	bool is_there;
	const guint place = place_of(listener->prefixes, prefix, &is_there);
	const int result = check_room(policy, !is_there, error);

	if (result)
		return result;
	if (!is_there)
		g_array_insert_vals(listener->prefixes, place, prefix, 1);
	follow_prefixes(listener);
	listener_set_comment(listener, prefix, comment);
	return 0;
}

void listener_remove_allowed(struct listener *listener, const struct prefix *prefix)
{
	bool is_there;
	const guint place = place_of(listener->prefixes, prefix, &is_there);

	if (is_there)
		g_array_remove_index(listener->prefixes, place);
	follow_prefixes(listener);
	g_hash_table_remove(listener->comments, prefix_format(prefix).text);
}

static size_t count_denials(const struct policy *policy, bool only_timed)
{
	size_t count = 0;

	for (size_t i = 0; i < policy->listener_count; i++) {
		const GArray *denials = policy->listeners[i].denials;

		for (guint j = 0; j < denials->len; j++)
			count += !only_timed ||
				 g_array_index(denials, struct denial, j).until_unix_ns;
	}
	return count;
}

int policy_put_denial(struct policy *policy, struct listener *listener, struct denial denial,
		      const char *comment, struct error *error)
{
	const struct denial *earlier = listener_own_denial(listener, &denial.prefix);
	bool is_there;

	if (comment || earlier)
		clean_comment(denial.comment, comment ? comment : earlier->comment);
	listener_remove_denial(listener, &denial.prefix);
	g_array_insert_vals(listener->denials,
			    place_of(listener->denials, &denial.prefix, &is_there), &denial, 1);
	if (count_denials(policy, false) > MAX_DENIALS ||
	    count_denials(policy, true) > FILTER_MAX_TIMED_DENIALS)
		return error_set(
			error, -E2BIG, "too-many-entries",
			"more than %d denials, or %d that have a time: deny a network instead",
			MAX_DENIALS, FILTER_MAX_TIMED_DENIALS);
	return check_room(policy, 0, error);
}

void listener_remove_denial(struct listener *listener, const struct prefix *prefix)
{
	bool is_there;
	const guint place = place_of(listener->denials, prefix, &is_there);

	if (is_there)
		g_array_remove_index(listener->denials, place);
}

const struct denial *listener_own_denial(const struct listener *listener,
					 const struct prefix *prefix)
{
	bool is_there;
	const guint place = place_of(listener->denials, prefix, &is_there);

	return is_there ? &g_array_index(listener->denials, struct denial, place) : NULL;
}

bool listener_denies_part(const struct listener *listener, const struct prefix *prefix)
{
	for (guint i = 0; i < listener->denials->len; i++) {
		const struct prefix *denied =
			&g_array_index(listener->denials, struct denial, i).prefix;

		if (prefix_covers(denied, prefix) || prefix_covers(prefix, denied))
			return true;
	}
	return false;
}

size_t policy_timed_denial_count(const struct policy *policy)
{
	return count_denials(policy, true);
}

bool policy_needs_peers(const struct policy *policy)
{
	return policy->limit.per_second || count_denials(policy, true);
}

const char *listener_port_id(const struct listener *listener)
{
	const char *id = listener->name + strlen(LISTENER_PREFIX);

	if (listener->port_count != 1 || !g_str_has_prefix(listener->name, LISTENER_PREFIX))
		return NULL;
	return id[0] && !id[strspn(id, "0123456789")] ? id : NULL;
}

void policy_free(struct policy *policy)
{
	for (size_t i = 0; i < policy->listener_count; i++) {
		g_free(policy->listeners[i].ports);
		g_array_unref(policy->listeners[i].prefixes);
		g_hash_table_unref(policy->listeners[i].comments);
		g_array_unref(policy->listeners[i].denials);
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
const struct prefix *listener_find_rule(const struct listener *listener,
					const struct prefix *prefix)
{
	struct prefix key = *prefix;

	while (listener->allowed_count) {
		const struct prefix *rule =
			bsearch(&key, listener->allowed, listener->allowed_count, sizeof(key),
				compare_prefixes);

		if (rule)
			return prefix_contains(rule, &prefix->address) ? rule : NULL;
		if (!key.length--)
			break;
		key.address.s6_addr[key.length / 8] &= (uint8_t) ~(0x80U >> key.length % 8);
	}
	return NULL;
}

const struct denial *listener_find_denial(const struct listener *listener,
					  const struct prefix *prefix)
{
	const struct denial *found = NULL;

	/* A narrower one comes later. Less one, a denial for good has the latest end. */
	for (guint i = 0; i < listener->denials->len; i++) {
		const struct denial *denial = &g_array_index(listener->denials, struct denial, i);

		if (prefix_covers(&denial->prefix, prefix) &&
		    (!found || denial->until_unix_ns - 1 >= found->until_unix_ns - 1))
			found = denial;
	}
	return found;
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
		const struct prefix host = { *source, 128 };

		match.denial = listener_find_denial(match.listener, &host);
		match.rule = match.denial ? NULL : listener_find_rule(match.listener, &host);
		match.reason = match.rule ? REASON_ALLOWED : REASON_NOT_ALLOWED;
	}
	return match;
}

bool policy_refuses(const struct policy *policy, const struct in6_addr *source,
		    const struct endpoint *target)
{
	return policy_match(policy, source, target).reason == REASON_NOT_ALLOWED;
}
