// SPDX-License-Identifier: MIT
/* Arrays that lack a member, have bad blocks, or are at risk in another way. */

#include "checks/array_findings.h"
#include "checks/rules.h"

void check_degraded_arrays(struct rule_context *context)
{
	const struct md_arrays *arrays = &context->window->node.arrays;

	/* Not by profile: an array that has not started has no size, and is not traced. */
	for (size_t i = 0; i < arrays->count; i++)
		if (!arrays->items[i].is_left_out)
			rule_context_report_array(context, &arrays->items[i]);
	FOR_EACH_PROFILE(array, context) {
		if (!array->is_array || device_is_gone(array->known))
			continue;
		if (!array->md)
			rule_context_skip(context, ARRAY_DEGRADED, array->disk,
					  "its health is not known");
		else if (!array->md->health.knows_bad_blocks)
			rule_context_skip(context, ARRAY_BAD_BLOCKS, array->disk,
					  "md's lists of bad blocks were not recorded");
	}
}
