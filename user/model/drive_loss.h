/* SPDX-License-Identifier: MIT */
/* What an array loses when physical drives fail, followed through arrays within arrays. */
#pragma once

#include "model/array_copies.h"

/* Which slots can be read, and from which member where that is known. */
struct array_slots {
	bool is_readable[MAX_ARRAY_SLOTS];
	const struct array_member *members[MAX_ARRAY_SLOTS];
};

struct loss_query {
	const struct md_arrays *arrays;
	const struct md_array *array;
	struct array_slots slots; /* set by loss_query_find_slots() */
	uint64_t *steps; /* the work done so far, shared with the queries of other arrays */
};

void loss_query_find_slots(struct loss_query *query);

/*
 * A crafted recording or mdstat can nest and share members so that the work never ends, so all work
 * is counted. These three add to the count, and return false once it is over the limit.
 */
bool loss_query_charge(struct loss_query *query, uint64_t steps);
bool loss_query_charge_set(struct loss_query *query, const struct copy_set *set);
bool loss_query_charge_member(struct loss_query *query, const struct array_member *member,
			      const struct strings *drives);
bool loss_query_is_over_limit(const struct loss_query *query);

/* NULL unless that array is lower in the stack, so that a recording cannot make a loop. */
const struct md_array *loss_query_array_below(const struct loss_query *query, const char *name);
uint32_t loss_query_count_readable(const struct loss_query *query, const struct copy_set *set);

/* Whether the member is lost if these drives fail. Over the limit, every member is. */
bool loss_query_loses_member(struct loss_query *query, const struct array_member *member,
			     const struct strings *drives);
/* Whether the set's data is lost if these drives fail. */
bool loss_query_loses_set(struct loss_query *query, const struct copy_set *set,
			  const struct strings *drives);
