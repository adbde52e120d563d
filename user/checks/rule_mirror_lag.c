// SPDX-License-Identifier: MIT
#include "checks/rule_mirror_lag.h"

#include <glib.h>
#include <string.h>

#include "checks/rules.h"

#define ID "slow-mirror-leg"
#define MIN_LAST_SHARE 0.8
#define MIN_LAG_OVER_OTHERS 3

static struct histogram of_member(const struct rule_context *context, enum stage series,
				  const struct profile *array, const struct profile *member)
{
	struct rows rows = rows_of_disk(context->snapshot, series, array->diskseq);
	struct histogram sum = { 0 };

	for (size_t i = 0; i < rows.count; i++)
		if (strcmp(rows.items[i]->key.owner, member->disk->device) == 0)
			histogram_merge(&sum, &rows.items[i]->histogram);
	return sum;
}

static double others_write_ns(const struct rule_context *context, const struct profile *array,
			      const struct profile *member)
{
	struct histogram others = { 0 };

	FOR_EACH_PROFILE(other, context) {
		struct histogram writes;

		if (!profile_has_member(array, other) ||
		    strcmp(other->disk->device, member->disk->device) == 0)
			continue;
		writes = rows_sum(other->rows, BIT(OP_WRITE));
		histogram_merge(&others, &writes);
	}
	return percentile_ns(&others, 50);
}

static double write_ns(const struct profile *disk, uint32_t percent)
{
	struct histogram writes = rows_sum(disk->rows, BIT(OP_WRITE));

	return percentile_ns(&writes, percent);
}

static bool is_written_behind(const struct md_array *array, const struct profile *drive)
{
	for (size_t i = 0; array && array->has_write_behind && i < array->health.member_count; i++)
		if (!strcmp(array->health.members[i].device, drive->disk->device))
			return array->health.members[i].flags & MEMBER_WRITE_MOSTLY;
	return false;
}

/* md waits for a write-behind member only once its backlog is full, and then on most writes. */
static bool array_waits(const struct profile *array, const struct profile *member, double lag_ns)
{
	if (is_written_behind(array->md, member))
		return write_ns(array, 50) >= lag_ns;
	return write_ns(array, 99) >= lag_ns / 2;
}

/*
 * A copy also ends last if it is sent last, as when a plug is flushed one drive at a time. So the
 * member's own time must account for half of the lag. `last` of its writes had a lag, and any
 * others may be faster.
 */
static bool takes_that_long(const struct profile *member, const struct mirror_lag *mirror_lag,
			    uint64_t last)
{
	double share = MIN(ratio((double)last, (double)rows_count(member->rows, BIT(OP_WRITE))), 1);

	return write_ns(member, 100 - (uint32_t)(50 * share)) >=
	       mirror_lag->others_ns + mirror_lag->lag_ns / 2;
}

/* Some member is always last, so only a large lag counts. */
struct mirror_lag mirror_lag_measure(const struct rule_context *context,
				     const struct profile *array, const struct profile *member)
{
	struct histogram writes = of_member(context, SERIES_MEMBER_WRITE, array, member);
	struct histogram lag = of_member(context, SERIES_MEMBER_LAST, array, member);
	struct mirror_lag mirror_lag = {
		.writes = histogram_count(&writes),
		.lag_ns = percentile_ns(&lag, 50),
		.others_ns = others_write_ns(context, array, member),
	};

	mirror_lag.last_share = ratio((double)histogram_count(&lag), (double)mirror_lag.writes);
	mirror_lag.holds_up_writes =
		mirror_lag.writes >= MIN_SAMPLES && mirror_lag.last_share >= MIN_LAST_SHARE &&
		mirror_lag.others_ns > 0 &&
		mirror_lag.lag_ns >= MIN_LAG_OVER_OTHERS * mirror_lag.others_ns &&
		takes_that_long(member, &mirror_lag, histogram_count(&lag)) &&
		array_waits(array, member, mirror_lag.lag_ns);
	return mirror_lag;
}

void mirror_lag_describe(const struct mirror_lag *mirror_lag, const struct profile *array,
			 const struct profile *member, struct finding *finding)
{
	WRITE(finding->evidence,
	      "%s write p99 is %s because of %s: it finished last on %s of its %s mirrored writes",
	      array->disk->device, format_ns(write_ns(array, 99)).text,
	      disk_phrase(member->disk).text, percent(mirror_lag->last_share).text,
	      format_count(mirror_lag->writes).text);
}

/* A slow drive has already been reported, so this member is a different model or has other work. */
static void check_member(struct rule_context *context, const struct profile *array,
			 struct profile *member)
{
	struct finding finding = finding_about(ID, SEVERITY_WARNING, member->disk);
	struct mirror_lag mirror_lag = mirror_lag_measure(context, array, member);

	if (mirror_lag.writes && mirror_lag.writes < MIN_SAMPLES)
		rule_context_skip(context, ID, array->disk, TOO_FEW_SAMPLES);
	if (!mirror_lag.holds_up_writes)
		return;
	finding.weight = mirror_lag.lag_ns;
	mirror_lag_describe(&mirror_lag, array, member, &finding);
	WRITE(finding.evidence, ", by a median of %s. The other members' median write takes %s.",
	      format_ns(mirror_lag.lag_ns).text, format_ns(mirror_lag.others_ns).text);
	WRITE(finding.remedy,
	      "A mirrored write must wait for its slowest copy. Take other work off this member, or replace it with a drive like the other members.");
	suggest_trace(&finding, array->disk, "--with mirror");
	rule_context_report(context, &finding);
	FOR_EACH_PROFILE(path, context)
		path->is_faulty |= path == member || profiles_are_siblings(path, member);
}

/* Whether a finding already explains this member, or another path to it. */
static bool is_explained(const struct rule_context *context, const struct profile *member)
{
	FOR_EACH_PROFILE(path, context)
		if ((path == member || profiles_are_siblings(path, member)) &&
		    rule_context_blames(context, path))
			return true;
	return false;
}

void check_mirror_lag(struct rule_context *context)
{
	FOR_EACH_PROFILE(array, context) {
		if (!profile_is_mirror(array) || array->is_resyncing ||
		    !rule_context_has(context, ID, BIT(FEATURE_MIRROR) | BY_DEVICE | BY_OP))
			continue;
		FOR_EACH_PROFILE(member, context)
			if (profile_has_member(array, member) && !is_explained(context, member))
				check_member(context, array, member);
	}
}
