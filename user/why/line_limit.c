// SPDX-License-Identifier: MIT
#include "why/line_limit.h"

#include "util/text.h"

static bool add_culprit(struct line_limit *limit, const struct wait *wait)
{
	const uint64_t hash = text_hash(text_hash(0, cause_name(wait->cause)), wait->culprit);

	for (size_t i = 0; i < limit->culprit_count; i++)
		if (limit->culprits[i] == hash)
			return false;
	if (limit->culprit_count == MAX_LISTED_CULPRITS)
		return false;
	limit->culprits[limit->culprit_count++] = hash;
	return true;
}

bool line_limit_admits(struct line_limit *limit, const struct operation *operation)
{
	const bool is_new = add_culprit(limit, &operation_main_part(operation)->wait);
	const bool is_listed = is_new || limit->listed < limit->most;

	limit->listed += is_listed;
	limit->unlisted += !is_listed;
	return is_listed;
}
