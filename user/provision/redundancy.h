/* SPDX-License-Identifier: MIT */
/* How many more members an array can lose, and which it cannot. */
#pragma once

#include "host/arrays.h"

enum condition {
	CONDITION_WHOLE,
	CONDITION_DEGRADED,
	CONDITION_FAILED, /* some of its data has no copy left */
	CONDITION_INACTIVE,
	CONDITION_CONTAINER,
	CONDITION_UNREADABLE,
};

#define UNKNOWN_MARGIN (-1)

struct redundancy {
	enum condition condition;
	int margin;	     /* failures that it survives, whichever members they hit */
	bool needs_everyone; /* any member's failure loses data */
	bool is_last_copy[MAX_ARRAY_SLOTS];
};

const char *condition_name(enum condition condition);

struct redundancy redundancy_of(const struct md_array *array);
/* False also if that is not known. */
bool redundancy_needs(const struct redundancy *redundancy, const struct array_member *member);
