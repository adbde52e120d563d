// SPDX-License-Identifier: MIT
#include "diagnose/legs.h"

#include <string.h>

#define MIN_LAST_SHARE 0.8
#define MIN_LAG_NS (0.5 * NS_PER_MS)
#define MIN_LAG_OVER_OTHERS 3

static struct histogram of_member(const struct inquiry *inquiry, enum stage series,
				  const struct profile *array, const struct profile *member)
{
	struct rows rows = rows_of_disk(inquiry->snapshot, series, array->diskseq);
	struct histogram sum = { 0 };

	for (size_t i = 0; i < rows.count; i++)
		if (strcmp(rows.items[i]->key.owner, member->disk->device) == 0)
			histogram_merge(&sum, &rows.items[i]->histogram);
	return sum;
}

static double others_write_ns(const struct inquiry *inquiry, const struct profile *array,
			      const struct profile *member)
{
	struct histogram others = { 0 };

	FOR_EACH_PROFILE(other, inquiry) {
		struct histogram writes;

		if (!profile_has_member(array, other) ||
		    strcmp(other->disk->device, member->disk->device) == 0)
			continue;
		writes = rows_sum(other->rows, BIT(OP_WRITE));
		histogram_merge(&others, &writes);
	}
	return percentile_ns(&others, 50);
}

static double write_p99_ns(const struct profile *array)
{
	struct histogram writes = rows_sum(array->rows, BIT(OP_WRITE));

	return percentile_ns(&writes, 99);
}

/* Somebody is always last, so it must be by far. With write-behind, the array does not wait. */
struct leg leg_judge(const struct inquiry *inquiry, const struct profile *array,
		     const struct profile *member)
{
	struct histogram writes = of_member(inquiry, SERIES_MEMBER_WRITE, array, member);
	struct histogram lag = of_member(inquiry, SERIES_MEMBER_LAST, array, member);
	struct leg leg = {
		.writes = histogram_count(&writes),
		.lag_ns = percentile_ns(&lag, 50),
		.others_ns = others_write_ns(inquiry, array, member),
	};

	leg.last_share = ratio((double)histogram_count(&lag), (double)leg.writes);
	leg.holds_up_writes = leg.writes >= MIN_SAMPLES && leg.last_share >= MIN_LAST_SHARE &&
			      leg.lag_ns >= MIN_LAG_NS && leg.others_ns > 0 &&
			      leg.lag_ns >= MIN_LAG_OVER_OTHERS * leg.others_ns &&
			      write_p99_ns(array) >= leg.lag_ns / 2;
	return leg;
}

void leg_describe(const struct leg *leg, const struct profile *array, const struct profile *member,
		  struct finding *finding)
{
	WRITE(finding->evidence,
	      "%s write p99 is %s because of %s: last on %s of its %s mirrored writes",
	      array->disk->device, format_ns(write_p99_ns(array)).text,
	      disk_phrase(member->disk).text, percent(leg->last_share).text,
	      format_count(leg->writes).text);
}
