/* SPDX-License-Identifier: MIT */
/* A policy as INI text. docs/filter.md has the format. */
#pragma once

#include "base/ini.h"
#include "filter/policy.h"

#define POLICY_VERSION 1

/* These fill an empty policy. Call policy_free() whatever the result. */
int policy_read_file(const char *path, struct policy *policy, struct error *error);
int policy_read_text(char *text, const char *name, struct policy *policy, struct error *error);

/* Both add to the last listener. A list is words as in a policy file. */
int policy_add_list(struct policy *policy, char *list, bool of_ports, struct error *error);
int policy_add_allow_file(struct policy *policy, const char *path, struct error *error);

/* Equal policies have equal text. NULL without memory; free it. */
char *policy_to_text(const struct policy *policy);

/* For the values of other files' keys: exactly one word, in any letter case. */
int policy_take_choice(struct ini_line *line, const char *const *names, size_t name_count,
		       size_t *choice, struct error *error);
int policy_take_version(struct ini_line *line, unsigned int known, struct error *error);
