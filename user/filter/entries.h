/* SPDX-License-Identifier: MIT */
/* Changes to single entries of a policy: `filter allow`, `remove` and `deny`. */
#pragma once

#include "filter/policy.h"

enum entry_action {
	ENTRY_ALLOW,
	ENTRY_REMOVE,
	ENTRY_DENY,
	ENTRY_LIFT, /* removes a denial, and allows nothing new */
};

struct entry_change {
	enum entry_action action;
	const struct prefix *prefixes;
	size_t count;
	const char *listener; /* NULL for every listener */
	const char *comment;  /* NULL keeps an entry's comment */
	uint64_t for_ns;      /* of a denial; 0 is for good */
};

/*
 * Makes a changed copy of `base`. It fails if the result would not do what was asked, as when a
 * wider prefix still allows what was removed. Call policy_free() whatever the result.
 */
int entries_change(const struct policy *base, const struct entry_change *change,
		   struct policy *changed, struct error *error);
