// SPDX-License-Identifier: MIT
/* md's resync, recovery, check and reshape, and whether they slow down the array's users. */

#include "checks/rules.h"

#define ID "resync-running"
#define COSTLY_OVER_BASELINE 3
#define COSTLY_SHARE 0.5

struct cost {
	struct histogram background; /* on the members */
	double drive_share;	     /* of the time that requests spent in them */
	double barrier_share;	     /* of the array's own latency */
};

static struct cost cost_of(const struct rule_context *context, const struct profile *array,
			   const struct histogram *foreground)
{
	struct histogram wait =
		rows_sum(rows_of_disk(context->snapshot, SERIES_MD_WAIT, array->diskseq), DATA_OPS);
	struct cost cost = { .barrier_share = ratio(mean_ns(&wait), mean_ns(foreground)) };

	FOR_EACH_PROFILE(member, context)
		for (size_t i = 0; profile_has_member(array, member) && i < member->rows.count; i++)
			if (member->rows.items[i]->key.is_background)
				histogram_merge(&cost.background,
						&member->rows.items[i]->histogram);
	cost.drive_share = ratio((double)cost.background.sum_ns,
				 (double)rule_context_sum_members(context, array, ALL_OPS).sum_ns);
	return cost;
}

static void describe_progress(const struct profile *array, struct finding *finding)
{
	const struct array_health *health = array->md ? &array->md->health : NULL;
	const char *action = sync_action_name(array->known->activity.sync_action);

	WRITE(finding->evidence, "%s %s a %s", array->disk->device,
	      !health || health->is_syncing ? "is running" : "ran", action[0] ? action : "resync");
	if (health && health->is_syncing)
		WRITE(finding->evidence, ", %s done at %sB/s",
		      percent(ratio((double)health->sync_done_bytes,
				    (double)health->sync_total_bytes))
			      .text,
		      format_bytes((double)health->sync_bytes_per_s).text);
	WRITE(finding->evidence, ".");
}

static void check_array(struct rule_context *context, struct profile *array)
{
	struct finding finding = finding_about(ID, SEVERITY_INFO, array->disk);
	struct histogram foreground = rows_sum(array->rows, DATA_OPS);
	struct cost cost = cost_of(context, array, &foreground);
	uint64_t count = histogram_count(&foreground);
	bool is_degraded = array->md && array->md->health.missing;

	/* While its sync is waiting, background I/O on its drives is another array's. */
	array->is_resyncing =
		(array->known->activity.sync_action[0] || histogram_count(&cost.background)) &&
		!(array->md && array->md->sync_wait);
	if (!array->is_resyncing)
		return;
	describe_progress(array, &finding);
	if (count)
		WRITE(finding.evidence, " Its users' %s take %s on average, with a p99 of %s.",
		      counted(count, "I/O").text, format_ns(mean_ns(&foreground)).text,
		      format_ns(percentile_ns(&foreground, 99)).text);
	if (count && cost.drive_share > 0)
		WRITE(finding.evidence,
		      " They spend %s of that time waiting in md, and md's own I/O takes %s of the members' time.",
		      percent(cost.barrier_share).text, percent(cost.drive_share).text);

	if (count >= MIN_SAMPLES && array->slowdown >= COSTLY_OVER_BASELINE &&
	    (cost.barrier_share >= COSTLY_SHARE || cost.drive_share >= COSTLY_SHARE)) {
		finding.severity = SEVERITY_WARNING;
		WRITE(finding.remedy, "The sync is slowing down their I/O. %s",
		      is_degraded
			      ? "Pace it with 'nvmescope array rebuild'; the array then stays degraded for longer."
			      : "Lower sync_speed_min and sync_speed_max if the sync may take longer.");
	} else {
		WRITE(finding.remedy,
		      "If latency matters more than finishing the sync soon, lower sync_speed_max.");
		if (count && !profile_is_mirror(array))
			rule_context_skip(context, ID, array->disk,
					  "its cost is measured only on RAID-1 and RAID-10");
		else if (count &&
			 rule_context_has(context, ID,
					  BIT(FEATURE_BACKGROUND) | BIT(FEATURE_MIRROR)) &&
			 count < MIN_SAMPLES)
			rule_context_skip(context, ID, array->disk,
					  TOO_FEW_SAMPLES " to judge its cost");
	}
	WRITE(finding.command, "grep . /sys/block/%s/md/sync_speed*",
	      shell_word(array->disk->name).text);
	rule_context_report(context, &finding);
}

void check_resyncs(struct rule_context *context)
{
	FOR_EACH_PROFILE(array, context)
		if (array->is_array)
			check_array(context, array);
}
