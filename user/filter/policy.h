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

/* Ports that share an allowlist. */
struct listener {
	char name[LISTENER_NAME_SIZE];
	struct endpoint *ports;
	size_t port_count;
	bool has_default_ports; /* because none was named */
	struct prefix *allowed;
	size_t allowed_count;
	GArray *prefixes; /* owns `allowed`; only policy.c uses it */
};

/* A zeroed struct is an empty policy with the default settings. */
struct policy {
	struct listener *listeners;
	size_t listener_count;
	enum filter_first_bytes first_bytes;
	bool accounting;
	bool sets_first_bytes, sets_accounting; /* the policy's file has these keys */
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

size_t policy_port_count(const struct policy *policy);
size_t policy_prefix_count(const struct policy *policy);

/* The listener_has functions need an exact match: a wider port or prefix does not count. */
bool listener_has_port(const struct listener *listener, const struct endpoint *port);
bool listener_has_prefix(const struct listener *listener, const struct prefix *prefix);
bool prefixes_contain(const struct prefix *prefixes, size_t count, const struct in6_addr *address);

struct policy_match {
	enum filter_reason reason;	 /* allowed, not allowed, or other traffic */
	const struct listener *listener; /* NULL for other traffic, as is `port` */
	const struct endpoint *port;
	const struct prefix *rule; /* the longest prefix that allows the source, or NULL */
};

/* A port with the target's exact address takes precedence over a port for any address. */
struct policy_match policy_match(const struct policy *policy, const struct in6_addr *source,
				 const struct endpoint *target);
bool policy_refuses(const struct policy *policy, const struct in6_addr *source,
		    const struct endpoint *target);
