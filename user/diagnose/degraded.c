// SPDX-License-Identifier: MIT
/* Arrays that lack a member, have bad blocks, or are at risk in another way. */
#include <errno.h>

#include "diagnose/array_findings.h"
#include "diagnose/rules.h"

void check_degraded_arrays(struct inquiry *inquiry)
{
	const struct md_arrays *arrays = &inquiry->evidence->arrays;

	/* Not by profile: an array that has not started has no size, and is not traced. */
	for (size_t i = 0; i < arrays->count; i++)
		if (!arrays->items[i].is_left_out &&
		    array_findings_add(&inquiry->diagnosis->findings, arrays, &arrays->items[i]))
			inquiry->result = -ENOMEM;
	FOR_EACH_PROFILE(array, inquiry) {
		if (!array->is_array || array->known->is_gone)
			continue;
		if (!array->md)
			inquiry_skip(inquiry, ARRAY_DEGRADED, array->disk,
				     "its health is not known");
		else if (!array->md->health.knows_bad_blocks)
			inquiry_skip(inquiry, ARRAY_BAD_BLOCKS, array->disk,
				     "md's lists of them were not recorded");
	}
}
