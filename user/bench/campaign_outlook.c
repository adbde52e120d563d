// SPDX-License-Identifier: MIT
#include <math.h>
#include <string.h>

#include "bench/campaign.h"

#define ASSUMED_WRITE_BYTES_PER_S 0x1p30
#define LEAST_MEASURED_S 2

bool campaign_preconditions(const struct campaign *campaign)
{
	return campaign->wishes.kind == CAMPAIGN_RUN && campaign->target.may_write &&
	       !campaign->wishes.skips_preconditioning;
}

bool campaign_takes_turns(const struct campaign *campaign)
{
	return campaign->wishes.kind != CAMPAIGN_RUN;
}

static double links_bytes_per_s(const struct campaign *campaign)
{
	const struct strings *drives = &campaign->target.drives;
	double sum = drives->count ? 0 : NAN;

	for (size_t i = 0; i < drives->count; i++)
		sum += testbed_link_bytes_per_s(&campaign->inventory, drives->items[i]);
	return sum;
}

static void add_stint(const struct campaign *campaign, const struct stint *stint,
		      struct outlook *outlook)
{
	double repeats = (double)(stint->repeats - stint->done.count);
	double ramps = !stint->ramp_ns ? 0 : campaign_takes_turns(campaign) ? repeats : 1;
	double timed_s =
		(repeats * (double)stint->order.runtime_ns + ramps * (double)stint->ramp_ns) /
		NS_PER_S;

	outlook->timed_s += timed_s;
	outlook->settle_s += ramps * (double)stint->settle_ns / NS_PER_S;
	outlook->seconds += timed_s + (repeats + ramps) * campaign->overhead_s;
	if (workload_writes(stint->order.workload))
		outlook->writing_s += timed_s;
	if (stint->target->may_write && !campaign->is_filled)
		outlook->fill_bytes = stint->target->region_bytes;
}

struct outlook campaign_outlook(const struct campaign *campaign)
{
	struct outlook outlook = { .stints = campaign->stints.count };
	double spent_s = (double)(clock_ns(CLOCK_MONOTONIC) - campaign->activity_ns) / NS_PER_S;
	double pending = campaign->writing_bytes ? (double)campaign->rig.pending_bytes : 0;
	const char *category = campaign->conditioned;

	for (size_t i = 0; i < campaign->stints.count; i++) {
		const struct stint *stint = &campaign->stints.items[i];

		outlook.stints_over += stint->is_over;
		if (stint->is_over)
			continue;
		add_stint(campaign, stint, &outlook);
		outlook.preconditionings +=
			campaign_preconditions(campaign) &&
			(!category || strcmp(category, stint->order.workload->category) != 0);
		category = stint->order.workload->category;
	}
	outlook.precondition_bytes =
		outlook.preconditionings * PRECONDITION_PASSES * campaign->target.region_bytes;
	outlook.most_timed_bytes = outlook.writing_s * links_bytes_per_s(campaign);
	outlook.write_bytes_per_s = pending > 0 && spent_s > LEAST_MEASURED_S ? pending / spent_s
				    : campaign->write_bytes_per_s > 0 ? campaign->write_bytes_per_s
								      : ASSUMED_WRITE_BYTES_PER_S;
	outlook.seconds +=
		fmax(0, (double)(outlook.fill_bytes + outlook.precondition_bytes) - pending) /
			outlook.write_bytes_per_s -
		fmin(spent_s, campaign->activity_s);
	outlook.seconds = fmax(0, outlook.seconds);
	return outlook;
}
