/* SPDX-License-Identifier: MIT */
/* All that differs between two policies. */
#pragma once

#include "filter/policy.h"

/* A setting has both values. What is added has no `before`, and what is removed no `after`. */
struct difference {
	const char *key;   /* mode, first_bytes, accounting, listener, port or allow */
	char listener[64]; /* of a port or a prefix */
	char before[64], after[64];
};

struct differences {
	struct difference *items;
	size_t count;
};

/* Both add to the list, and return 0 or -ENOMEM. Listeners are matched by name. */
int differences_add_mode(struct differences *list, bool enforced, bool enforces);
int differences_add_policy(struct differences *list, const struct policy *before,
			   const struct policy *after);
void differences_free(struct differences *list);

/* "listener io: allow 192.0.2.7/32 removed" */
struct error difference_describe(const struct difference *difference);
