// SPDX-License-Identifier: MIT
/* A process or cgroup whose I/O, or whose writeback, others' operations waited behind. */
#include <string.h>

#include "checks/lost_time.h"
#include "checks/rules.h"

/* A faulty drive builds a queue whoever uses it. */
static bool is_faulty(const struct rule_context *context, const char *device)
{
	FOR_EACH_PROFILE(profile, context)
		if (profile->is_faulty && !strcmp(profile->disk->device, device))
			return true;
	return false;
}

static const char *neighbour_ahead(const struct rule_context *context, const struct lost_time *row)
{
	const struct wait *wait = &row->wait;

	if (!wait->device[0] || wait->is_self_inflicted || is_faulty(context, wait->device))
		return NULL;
	if (wait->cause == CAUSE_WRITEBACK && wait->culprit[0])
		return wait->culprit;
	/* The processes of one program share its work. */
	return wait->neighbour[0] && strcmp(wait->neighbour, row->victim.process) != 0
		       ? wait->neighbour
		       : NULL;
}

static void report(struct rule_context *context, const struct loss *loss)
{
	const struct wait *wait = &loss->largest->wait;
	const bool is_process = wait->neighbour[0];
	struct finding finding =
		finding_of_loss(is_process ? "noisy-process" : "noisy-cgroup", loss);

	if (findings_find_about(&context->diagnosis->findings, finding.id, finding.subject))
		return;
	WRITE(finding.evidence, "The %s %s is delaying other users of %s: they wait behind %s. %s",
	      is_process ? "process" : "cgroup", subject_with_name(&finding).text, wait->device,
	      wait->cause == CAUSE_WRITEBACK ? "the writeback of pages that it dirtied" : "its I/O",
	      loss_phrase(loss).text);
	WRITE(finding.remedy, "%s",
	      is_process
		      ? "Slow that process, or move it to a cgroup of its own and limit that with io.max."
		      : "Limit that cgroup with io.max, or protect the other cgroups with io.latency.");
	rule_context_report(context, &finding);
}

void check_noisy_writers(struct rule_context *context)
{
	losses_report(context, neighbour_ahead, report);
}
