// SPDX-License-Identifier: MIT
#include "diagnose/diagnose.h"

#include "base/vector.h"
#include "diagnose/rules.h"

/* Causes come before what they can cause. Findings of one severity keep this order. */
static void (*const rules[])(struct inquiry *inquiry) = {
	check_refused_initiators,
	check_controllers,
	check_stuck_io,
	check_errors,
	check_degraded_arrays,
	check_slow_drives,
	check_resyncs,
	check_queue_waits,
	check_mirror_legs,
	check_md_waits,
	check_noisy_owners,
	check_remote_completions,
	check_submitters,
	check_blocked_threads,
};

static void sum_up(const struct inquiry *inquiry, struct diagnosis *diagnosis)
{
	bool has_samples = false;

	diagnosis->span_ns = inquiry->snapshot->span_ns;
	diagnosis->ios = rows_count(rows_of_stage(inquiry->snapshot, STAGE_DEVICE), ALL_OPS);
	/* Two traces of one span miss much the same I/O, which a sum would count twice. */
	for (enum lost reason = 0; reason < LOST_COUNT; reason++) {
		uint64_t first = inquiry->snapshot->lost[reason];
		uint64_t second = inquiry->by_queue->lost[reason];

		diagnosis->lost[reason] = first > second ? first : second;
	}
	FOR_EACH_PROFILE(profile, inquiry) {
		if (profile->known->is_untraced)
			continue;
		diagnosis->array_count += profile->is_array;
		diagnosis->drive_count += !profile->is_array;
		has_samples |= profile->ios >= MIN_SAMPLES;
	}
	if (findings_have_problem(&diagnosis->findings))
		diagnosis->outcome = OUTCOME_PROBLEM;
	else
		diagnosis->outcome = has_samples ? OUTCOME_NOTHING_WRONG : OUTCOME_TOO_FEW_SAMPLES;
}

int diagnose(const struct evidence *evidence, struct diagnosis *diagnosis)
{
	struct inquiry inquiry;

	*diagnosis = (struct diagnosis){ 0 };
	if (!inquiry_open(&inquiry, evidence, diagnosis)) {
		FOR_EACH_PROFILE(profile, &inquiry)
			if (profile->known->is_untraced)
				inquiry_skip(&inquiry, profile->is_array ? "md-wait" : "stuck-io",
					     profile->disk, "it was not traced");
		for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
			rules[i](&inquiry);
		sum_up(&inquiry, diagnosis);
	}
	return inquiry_close(&inquiry);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	findings_free(&diagnosis->findings);
	for (size_t i = 0; i < diagnosis->unchecked_count; i++)
		strings_free(&diagnosis->unchecked[i].subjects);
	free(diagnosis->unchecked);
	*diagnosis = (struct diagnosis){ 0 };
}
