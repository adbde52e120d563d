// SPDX-License-Identifier: MIT
/* Arrays whose I/O spends its time in md, and not in the members. */
#include "checks/rules.h"
#include "model/names.h"

#define ID "md-wait"
#define MIN_SHARE 0.75
/* A write may well wait for the bitmap's write and its flush; with parity, also for reads. */
#define OVER_MEMBERS 8
#define STANDARD_ERRORS 1 /* a pause holds up only the few requests that are in flight */

static void report(struct rule_context *context, const struct profile *array,
		   struct finding *finding)
{
	WRITE(finding->remedy,
	      "Look for a suspended array, a small bitmap chunk, or an md thread that is short of CPU.");
	suggest_trace(finding, array->disk,
		      profile_is_mirror(array) ? "--with mirror" : "--stages array,queue,device");
	rule_context_report(context, finding);
}

/* Compares means, because a pause that is long and rare moves no median. */
static bool check_op(struct rule_context *context, const struct profile *array, enum op op,
		     double members_ns)
{
	struct histogram whole = rows_sum(array->rows, BIT(op));
	struct histogram wait =
		rows_sum(rows_of_disk(context->snapshot, SERIES_MD_WAIT, array->diskseq), BIT(op));
	struct finding finding = finding_about(ID, SEVERITY_WARNING, array->disk);
	double wait_ns = mean_ns(&wait);

	if (histogram_count(&wait) < MIN_SAMPLES || wait_ns < MIN_SHARE * mean_ns(&whole) ||
	    mean_at_least_ns(&wait, STANDARD_ERRORS) < OVER_MEMBERS * members_ns)
		return false;
	finding.weight = wait_ns;
	WRITE(finding.evidence,
	      "%s's %ss wait in md, not in the drives: they spend %s of their mean latency of %s waiting to reach a member, and the longest wait is %s. The members' mean latency is %s.",
	      array->disk->device, op_name(op), percent(ratio(wait_ns, mean_ns(&whole))).text,
	      format_ns(mean_ns(&whole)).text, format_ns(percentile_ns(&wait, 100)).text,
	      format_ns(members_ns).text);
	report(context, array, &finding);
	return true;
}

/* Only a note, because the time that the members do not explain may be a wait for their tags. */
static void check_by_difference(struct rule_context *context, const struct profile *array,
				double members_ns)
{
	struct finding finding = finding_about(ID, SEVERITY_INFO, array->disk);
	struct histogram whole = rows_sum(array->rows, DATA_OPS);

	if (histogram_count(&whole) < MIN_SAMPLES || members_ns <= 0 ||
	    mean_at_least_ns(&whole, STANDARD_ERRORS) < OVER_MEMBERS * members_ns)
		return;
	WRITE(finding.evidence,
	      "%s's I/O takes %s on average, but its members' requests take only %s. The rest is probably spent in md.",
	      array->disk->device, format_ns(mean_ns(&whole)).text, format_ns(members_ns).text);
	report(context, array, &finding);
}

void check_md_waits(struct rule_context *context)
{
	FOR_EACH_PROFILE(array, context) {
		struct histogram members;

		if (!array->is_array || array->is_resyncing ||
		    rule_context_blames(context, array) ||
		    !rule_context_has(context, ID, BIT(STAGE_ARRAY) | BY_DEVICE | BY_OP))
			continue;
		members = rule_context_sum_members(context, array, DATA_OPS | BIT(OP_FLUSH));
		if (array->ios < MIN_SAMPLES)
			rule_context_skip(context, ID, array->disk, TOO_FEW_SAMPLES);
		else if (!profile_is_mirror(array) || !(context->measured & BIT(FEATURE_MIRROR)))
			check_by_difference(context, array, mean_ns(&members));
		else if (!check_op(context, array, OP_WRITE, mean_ns(&members)))
			check_op(context, array, OP_READ, mean_ns(&members));
	}
}
