// SPDX-License-Identifier: MIT
/* The parts of redundancy.h that only read the result of redundancy_assess(). */
#include "model/arrays.h"

const char *condition_name(enum array_condition condition)
{
	static const char *const names[] = { "whole",	 "at_risk",   "degraded",  "failed",
					     "inactive", "container", "unreadable" };

	return names[condition];
}

const char *condition_words(enum array_condition condition)
{
	return condition == CONDITION_AT_RISK ? "at risk" : condition_name(condition);
}

bool condition_is_problem(enum array_condition condition)
{
	return condition != CONDITION_WHOLE && condition != CONDITION_CONTAINER;
}

bool condition_is_running(enum array_condition condition)
{
	return condition < CONDITION_FAILED;
}

enum severity redundancy_severity(const struct redundancy *redundancy)
{
	if (!condition_is_problem(redundancy->condition))
		return SEVERITY_INFO;
	if (!condition_is_running(redundancy->condition) || redundancy->sectors_without_copy ||
	    redundancy->has_lost_journal)
		return SEVERITY_CRITICAL;
	return redundancy->condition == CONDITION_DEGRADED &&
			       (redundancy->drives_needed ||
				redundancy->rebuild >= REBUILD_NO_SPARE)
		       ? SEVERITY_CRITICAL
		       : SEVERITY_WARNING;
}

bool redundancy_has_bad_blocks(const struct redundancy *redundancy)
{
	return redundancy->bad_sectors || redundancy->has_uncounted_bad_blocks;
}

const struct md_array *redundancy_find_dependent(const struct md_arrays *arrays, const char *drive)
{
	for (size_t i = 0; i < arrays->count; i++)
		if (strings_contain(&arrays->items[i].redundancy.last_drives, drive))
			return &arrays->items[i];
	return NULL;
}
