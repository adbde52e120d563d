/* SPDX-License-Identifier: MIT */
/* A policy as INI text. docs/filter.md has the format. */
#pragma once

#include "filter/policy.h"
#include "util/ini.h"
#include "util/units.h"

#define POLICY_VERSION 1

/* These fill an empty policy. Call policy_free() whatever the result. */
int policy_read_file(const char *path, struct policy *policy, struct error *error);
int policy_read_text(char *text, const char *name, struct policy *policy, struct error *error);

/* Both add to the last listener. `list` has the syntax of a value in a policy file. */
int policy_add_list(struct policy *policy, char *list, bool of_ports, struct error *error);
int policy_add_allow_file(struct policy *policy, const char *path, struct error *error);

/* As prefix_parse(), but it refuses a netmask or a wildcard that is written as a host. */
int policy_parse_prefix(const char *word, struct prefix *prefix, struct error *error);
/* "RATE[:BURST]" or "off". Without a burst, that is a second's worth. */
int connection_limit_parse(const char *text, struct connection_limit *limit, struct error *error);
struct figure connection_limit_format(struct connection_limit limit);
/* "192.0.2.7/32 until 2026-01-31T23:59:59Z" */
struct phrase denial_format(const struct denial *denial);

/* Equal policies have equal text. Free it with g_free(). */
char *policy_to_text(const struct policy *policy);
/* Without the settings, so that reloading it leaves those as they are. */
char *policy_listeners_to_text(const struct policy *policy);

/* A hash of its text without comments, for telling policies apart. Empty for a policy with no
 * listener. */
struct policy_hash {
	char text[17];
};

struct policy_hash policy_hash(const struct policy *policy);
