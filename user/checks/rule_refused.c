// SPDX-License-Identifier: MIT
/* Known initiators that the filter refuses. Refusing an unknown source is normal. */
#include "checks/rules.h"

#define ID "filter-drops-initiator"

static enum severity severity_of(const struct filter_activity *filter,
				 const struct refused_peer *peer)
{
	if (!filter->enforces)
		return SEVERITY_INFO;
	return peer->is_connected ? SEVERITY_CRITICAL : SEVERITY_WARNING;
}

static void report(struct rule_context *context, const struct refused_peer *peer)
{
	const struct filter_activity *filter = &context->window->activity.filter;
	struct finding finding = { ID, severity_of(filter, peer), .weight = (double)peer->frames };

	WRITE(finding.subject, "%s", address_format(&peer->address).text);
	WRITE(finding.evidence, "The filter %s %s from %s, an initiator that %s.",
	      filter->enforces ? "dropped" : "only observes, but would have dropped",
	      counted(peer->frames, "frame").text, finding.subject,
	      peer->is_connected ? "is connected but is not in the policy" : "was allowed before");
	WRITE(finding.remedy, "Unless you mean to block this address, add it to the allowlist%s.",
	      filter->enforces
		      ? ". 'nvmescope filter reload --observe' stops all dropping immediately"
		      : " before you enforce");
	WRITE(finding.command, "nvmescope filter status");
	rule_context_report(context, &finding);
}

void check_refused_initiators(struct rule_context *context)
{
	const struct filter_activity *filter = &context->window->activity.filter;

	if (!filter->is_known)
		rule_context_skip(context, ID, NULL,
				  filter->failure.text[0] ? filter->failure.text
							  : "the filter was not watched");
	for (size_t i = 0; i < filter->peer_count; i++)
		report(context, &filter->peers[i]);
}
