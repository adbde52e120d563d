// SPDX-License-Identifier: MIT
#include "provision/redundancy.h"

#include <limits.h>
#include <string.h>

const char *condition_name(enum condition condition)
{
	static const char *const names[] = { "whole",	 "degraded",  "failed",
					     "inactive", "container", "unreadable" };

	return names[condition];
}

/*
 * As md judges it: each run of as many slots as there are copies needs a member, and a run begins
 * at every multiple of the near copies, round and round until that is slot 0 again.
 */
static int raid10_margin(const struct md_array *array, struct redundancy *redundancy)
{
	uint32_t slots = array->health.slots, first = 0;
	int least = INT_MAX;

	do {
		uint32_t last_found = 0;
		int copies = 0;

		for (uint32_t i = 0; i < array->near_copies * array->far_copies && i < slots; i++) {
			if (array->is_in_sync[(first + i) % slots]) {
				last_found = (first + i) % slots;
				copies++;
			}
		}
		redundancy->is_last_copy[last_found] |= copies == 1;
		least = copies < least ? copies : least;
		first = (first + array->near_copies) % slots;
	} while (first);
	return least - 1;
}

/* Of a whole array, for the levels in which all members are alike. */
static int full_margin(const struct md_array *array)
{
	const char *level = array->level;

	if (!strcmp(level, "raid0") || !strcmp(level, "linear"))
		return 0;
	if (!strcmp(level, "raid1") && array->health.slots)
		return (int)array->health.slots - 1;
	if (!strcmp(level, "raid4") || !strcmp(level, "raid5"))
		return 1;
	return strcmp(level, "raid6") ? UNKNOWN_MARGIN : 2;
}

static enum condition judge(const struct md_array *array, struct redundancy *redundancy)
{
	const struct array_health *health = &array->health;
	bool is_failed = !strcmp(health->state, "broken");
	int margin = full_margin(array);

	if (margin != UNKNOWN_MARGIN) {
		margin -= (int)health->missing;
		is_failed |= margin < 0;
		redundancy->needs_everyone = !margin;
	} else if (array->near_copies && array->far_copies && health->slots) {
		margin = raid10_margin(array, redundancy);
		is_failed |= margin < 0;
	}
	redundancy->margin = is_failed ? UNKNOWN_MARGIN : margin;
	if (is_failed)
		return CONDITION_FAILED;
	return health->missing ? CONDITION_DEGRADED : CONDITION_WHOLE;
}

struct redundancy redundancy_of(const struct md_array *array)
{
	struct redundancy redundancy = { .margin = UNKNOWN_MARGIN };

	if (array->failure.text[0] || array->health.slots > MAX_ARRAY_SLOTS ||
	    array->health.missing > MAX_ARRAY_SLOTS)
		redundancy.condition = CONDITION_UNREADABLE;
	else if (!strcmp(array->level, "container"))
		redundancy.condition = CONDITION_CONTAINER;
	else if (!strcmp(array->health.state, "inactive"))
		redundancy.condition = CONDITION_INACTIVE;
	else
		redundancy.condition = judge(array, &redundancy);
	return redundancy;
}

bool redundancy_needs(const struct redundancy *redundancy, const struct array_member *member)
{
	return !redundancy->margin && member->role == MEMBER_ACTIVE && !member->has_vanished &&
	       (redundancy->needs_everyone ||
		(member->slot != NO_SLOT && member->slot < MAX_ARRAY_SLOTS &&
		 redundancy->is_last_copy[member->slot]));
}
