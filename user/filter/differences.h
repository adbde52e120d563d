/* SPDX-License-Identifier: MIT */
/* The differences between two policies. */
#pragma once

#include <glib.h>

#include "filter/policy.h"
#include "util/text.h"

/* A changed setting has both values. An addition has no `before`, and a removal has no `after`. */
struct difference {
	const char *key;   /* a setting, or interface, listener, port, allow, deny or comment */
	char listener[64]; /* of a port or a prefix */
	char before[64 + COMMENT_SIZE], after[64 + COMMENT_SIZE];
};

/* An empty array of struct difference. */
GArray *differences_new(void);

/* These add to the list. Listeners are matched by name. */
void differences_add_interfaces(GArray *list, const struct strings *before,
				const struct strings *after);
void differences_add_mode(GArray *list, bool enforced, bool enforces);
void differences_add_policy(GArray *list, const struct policy *before, const struct policy *after);

/* "listener io: allow 192.0.2.7/32 removed" */
struct error difference_describe(const struct difference *difference);
