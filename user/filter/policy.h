/* SPDX-License-Identifier: MIT */
/* Who may reach which ports. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>

#include "bpf/filter.h"
#include "util/address.h"
#include "util/error.h"

#define DEFAULT_LISTENER_NAME "default"
#define LISTENER_NAME_SIZE 64
#define LISTENER_PREFIX "port" /* before a port's number, in a policy from `fabric export` */
#define COMMENT_SIZE 129
#define MAX_DENIALS 4096

/* It takes precedence over every allowed prefix. */
struct denial {
	struct prefix prefix;
	uint64_t until_unix_ns; /* 0: for good */
	char comment[COMMENT_SIZE];
};

/* On each source's new connections. All zeros is no limit. */
struct connection_limit {
	uint32_t per_second, burst;
};

/* Ports that share an allowlist. */
struct listener {
	char name[LISTENER_NAME_SIZE];
	struct endpoint *ports;
	size_t port_count;
	bool has_default_ports; /* because none was named */
	struct prefix *allowed;
	size_t allowed_count;
	GArray *prefixes;     /* owns `allowed`; only policy.c uses it */
	GHashTable *comments; /* of allowed prefixes; likewise */
	GArray *denials;      /* of struct denial, sorted as `allowed` is */
};

/* A zeroed struct is an empty policy with the default settings. */
struct policy {
	struct listener *listeners;
	size_t listener_count;
	enum filter_first_bytes first_bytes;
	bool accounting;
	struct connection_limit limit;
	bool sets_first_bytes, sets_accounting, sets_limit; /* the policy's file has these keys */
};

/* To build a policy, begin a listener, add its ports and prefixes, end it, and repeat. */
int policy_begin_listener(struct policy *policy, const char *name, struct error *error);
int policy_add_port(struct policy *policy, const struct endpoint *port, struct error *error);
int policy_add_prefix(struct policy *policy, const struct prefix *prefix, struct error *error);
/* Adds tcp/4420 and tcp/8009 if the listener has no port. Sorts, and removes duplicates. */
int policy_end_listener(struct policy *policy, struct error *error);
/* Begins the listener "default", unless the policy already has a listener. */
void policy_ensure_listener(struct policy *policy);
/* Gives an empty policy the listener "default", with the default ports and an empty allowlist. */
void policy_add_default_listener(struct policy *policy);
void policy_free(struct policy *policy);

/*
 * These change a listener that has been ended. A `comment` of NULL keeps the entry's own; any other
 * loses its unprintable characters and what does not fit.
 */
int policy_insert_allowed(struct policy *policy, struct listener *listener,
			  const struct prefix *prefix, const char *comment, struct error *error);
void listener_remove_allowed(struct listener *listener, const struct prefix *prefix);
void listener_remove_denial(struct listener *listener, const struct prefix *prefix);
/* These two also work before its end. */
int policy_put_denial(struct policy *policy, struct listener *listener, struct denial denial,
		      const char *comment, struct error *error);
void listener_set_comment(struct listener *listener, const struct prefix *prefix,
			  const char *comment);
/* Empty if the allowed prefix has none. */
const char *listener_comment(const struct listener *listener, const struct prefix *prefix);

/* Whether it has a limit or a timed denial, which an older program would ignore. */
bool policy_needs_peers(const struct policy *policy);
size_t policy_timed_denial_count(const struct policy *policy);
/* The number of nvmet's port, if `fabric export` named the listener; otherwise NULL. */
const char *listener_port_id(const struct listener *listener);

size_t policy_port_count(const struct policy *policy);
size_t policy_prefix_count(const struct policy *policy);

/* The listener_has functions need an exact match: a wider port or prefix does not count. */
bool listener_has_port(const struct listener *listener, const struct endpoint *port);
bool listener_has_prefix(const struct listener *listener, const struct prefix *prefix);
const struct denial *listener_own_denial(const struct listener *listener,
					 const struct prefix *prefix);
/* The longest entry that includes all of `prefix`, or NULL. */
const struct prefix *listener_find_rule(const struct listener *listener,
					const struct prefix *prefix);
/* Of those that include all of `prefix`, the one that lasts longest, or NULL. */
const struct denial *listener_find_denial(const struct listener *listener,
					  const struct prefix *prefix);
bool listener_denies_part(const struct listener *listener, const struct prefix *prefix);
bool prefixes_contain(const struct prefix *prefixes, size_t count, const struct in6_addr *address);

struct policy_match {
	enum filter_reason reason;	 /* allowed, not allowed, or other traffic */
	const struct listener *listener; /* NULL for other traffic, as is `port` */
	const struct endpoint *port;
	const struct prefix *rule;   /* the longest prefix that allows the source, or NULL */
	const struct denial *denial; /* or NULL; with one, `rule` is NULL */
};

/* A port with the target's exact address takes precedence over a port for any address. */
struct policy_match policy_match(const struct policy *policy, const struct in6_addr *source,
				 const struct endpoint *target);
bool policy_refuses(const struct policy *policy, const struct in6_addr *source,
		    const struct endpoint *target);
