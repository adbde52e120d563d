/* SPDX-License-Identifier: MIT */
/* A policy as INI text. docs/filter.md has the format. */
#pragma once

#include "filter/policy.h"
#include "util/ini.h"

#define POLICY_VERSION 1

/* These fill an empty policy. Call policy_free() whatever the result. */
int policy_read_file(const char *path, struct policy *policy, struct error *error);
int policy_read_text(char *text, const char *name, struct policy *policy, struct error *error);

/* Both add to the last listener. `list` has the syntax of a value in a policy file. */
int policy_add_list(struct policy *policy, char *list, bool of_ports, struct error *error);
int policy_add_allow_file(struct policy *policy, const char *path, struct error *error);

/* Equal policies have equal text. Free it with g_free(). */
char *policy_to_text(const struct policy *policy);
/* Without first_bytes and accounting, so that reloading it leaves those as they are. */
char *policy_listeners_to_text(const struct policy *policy);

/* A hash of policy_to_text(), for telling policies apart. Empty for a policy with no listener. */
struct policy_hash {
	char text[17];
};

struct policy_hash policy_hash(const struct policy *policy);
