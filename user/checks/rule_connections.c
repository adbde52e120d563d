// SPDX-License-Identifier: MIT
/* Sources that flood the target with connections, and hosts that it keeps refusing. */
#include "checks/rules.h"

void check_connections(struct rule_context *context)
{
	const struct filter_activity *filter = &context->window->activity.filter;

	if (filter->source_failure.text[0])
		rule_context_skip(context, STORM_ID, NULL, filter->source_failure.text);
	else if (filter->has_target && !filter->counts_connections)
		rule_context_skip(context, HOST_REFUSED_ID, NULL,
				  "only the filter sees connections that have ended");
	for (size_t i = 0; i < filter->source_count; i++) {
		const struct source_trouble *source = &filter->sources[i];
		struct finding storm = source_storm_finding(source),
			       refused = source_refused_finding(source);

		if (source_is_storming(source))
			rule_context_report(context, &storm);
		if (source_is_refused(source))
			rule_context_report(context, &refused);
	}
}
