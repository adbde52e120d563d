// SPDX-License-Identifier: MIT
#include "checks/diagnose.h"

#include <glib.h>

#include "checks/rule_health.h"
#include "checks/rules.h"
#include "checks/wording.h"

static void add_busy_disk(struct rule_context *context, const struct profile *profile)
{
	struct diagnosis *diagnosis = context->diagnosis;
	const struct histogram done = rows_sum(profile->rows, ALL_OPS);
	struct busy_disk *disk;

	diagnosis->busy_disks =
		g_renew(struct busy_disk, diagnosis->busy_disks, diagnosis->busy_disk_count + 1);
	disk = &diagnosis->busy_disks[diagnosis->busy_disk_count++];
	*disk = (struct busy_disk){
		.iops = profile->iops,
		.bytes_per_s = profile->bytes_per_s,
		.depth = profile->depth,
		.median_ns = (uint64_t)percentile_ns(&done, 50),
		.p99_ns = (uint64_t)percentile_ns(&done, 99),
	};
	WRITE(disk->device, "%s", profile->disk->device);
	WRITE(disk->path, "%s", profile->disk->is_path ? profile->disk->name : "");
}

static void sum_up(struct rule_context *context)
{
	struct diagnosis *diagnosis = context->diagnosis;

	diagnosis->span_ns = context->snapshot->span_ns;
	diagnosis->has_polled_tcp = context->snapshot->tcp.is_known;
	diagnosis->operations_over_ns = context->window->operations.over_ns;
	diagnosis->slow_operations = context->operations.count + context->operations.unexamined;
	diagnosis->ios = rows_count(rows_of_stage(context->snapshot, STAGE_DEVICE), ALL_OPS);
	/* Both traces lose mostly the same I/Os, so a sum would count them twice. */
	for (enum lost reason = 0; reason < LOST_COUNT; reason++) {
		uint64_t first = context->snapshot->lost[reason];
		uint64_t second = context->by_queue->lost[reason];

		diagnosis->lost[reason] = MAX(first, second);
	}
	FOR_EACH_PROFILE(profile, context) {
		if (profile->known->trace_state == TRACE_STATE_REFUSED)
			continue;
		diagnosis->array_count += profile->is_array;
		diagnosis->drive_count += !profile->is_array;
		if (profile->ios >= MIN_SAMPLES)
			add_busy_disk(context, profile);
	}
}

static void set_no_verdict_reason(struct diagnosis *diagnosis, const char *reason)
{
	text_copy(diagnosis->no_verdict_reason, sizeof(diagnosis->no_verdict_reason), reason);
}

/* If 1% of the I/Os are lost, they could be all of those beyond the p99. */
static void check_lost_share(struct rule_context *context)
{
	struct diagnosis *diagnosis = context->diagnosis;
	const uint64_t *lost = diagnosis->lost;
	/* One I/O may be counted as both a skipped probe and a missed completion. */
	uint64_t untimed = lost[LOST_NO_SLOT] + MAX(lost[LOST_RECURSION], lost[LOST_NO_COMPLETION]);
	struct phrase reason = { "" };

	if (!untimed || untimed < (diagnosis->ios + untimed) / 100)
		return;
	WRITE(reason.text, "%s could not be timed", counted(untimed, "I/O").text);
	set_no_verdict_reason(diagnosis, reason.text);
}

static void check_lost_operations(struct rule_context *context)
{
	const struct operation_log *log = &context->window->operations;
	const struct operation_totals *totals = &context->operations;
	struct phrase reason = { "" };

	if (totals->unexamined &&
	    totals->unexamined_ns >= MAX(totals->ns, context->snapshot->span_ns / 10))
		WRITE(reason.text, "%s could not be examined",
		      counted(totals->unexamined, "slow operation").text);
	else if (log->untimed > context->diagnosis->ios / 100)
		WRITE(reason.text, "%s could not be timed",
		      counted(log->untimed, "operation").text);
	if (reason.text[0])
		set_no_verdict_reason(context->diagnosis, reason.text);
}

/* A rebuild can finish before its new member is traced, so that member cannot be judged. */
static void check_late_disks(struct rule_context *context)
{
	uint64_t missed = context->diagnosis->lost[LOST_UNREGISTERED];
	struct phrase reason = { "" };

	if (!missed)
		return;
	rule_context_skip(context, "slow-drive", NULL,
			  "a new disk or member did I/O before it was traced");
	WRITE(reason.text, "%s on a new disk or member could not be traced",
	      counted(missed, "I/O").text);
	set_no_verdict_reason(context->diagnosis, reason.text);
}

static void decide_outcome(struct rule_context *context)
{
	struct diagnosis *diagnosis = context->diagnosis;

	if (findings_have_problem(&diagnosis->findings))
		diagnosis->outcome = OUTCOME_PROBLEM;
	else if (diagnosis->no_verdict_reason[0] || !diagnosis->busy_disk_count)
		diagnosis->outcome = OUTCOME_TOO_FEW_SAMPLES;
	else
		diagnosis->outcome = OUTCOME_NOTHING_WRONG;
}

static void skip_unmatched_io(struct rule_context *context)
{
	const struct strings *warnings = &context->window->coverage_warnings;

	for (size_t i = 0; i < warnings->count; i++) {
		if (!coverage_warning_is_unmatched(warnings->items[i]))
			continue;
		set_no_verdict_reason(context->diagnosis, "some I/O was not measured");
		rule_context_skip(context, "unmatched-io", NULL, warnings->items[i]);
	}
}

static void check_saved_span(struct rule_context *context)
{
	const struct strings *warnings = &context->window->coverage_warnings;

	for (size_t i = 0; i < warnings->count; i++) {
		if (g_str_has_prefix(warnings->items[i], NOT_RECORDED_WORDS))
			set_no_verdict_reason(context->diagnosis,
					      "some of that time was not recorded");
		else if (g_str_has_prefix(warnings->items[i], INCIDENT_WORDS))
			set_no_verdict_reason(context->diagnosis,
					      "the exporter saw an incident in that time");
	}
}

static void skip_untraced_disks(struct rule_context *context)
{
	FOR_EACH_PROFILE(profile, context) {
		if (profile->known->trace_state != TRACE_STATE_REFUSED)
			continue;
		set_no_verdict_reason(context->diagnosis, "some disks could not be traced");
		rule_context_skip(context, profile->is_array ? "md-wait" : "stuck-io",
				  profile->disk, "it was not traced");
	}
}

/* Causes come before what they can cause. Findings of one severity keep this order. */
static rule_function *const rules[] = {
	skip_untraced_disks,
	skip_unmatched_io,
	check_saved_span,
	check_refused_initiators,
	check_connections,
	check_controllers,
	check_fabric_faults,
	check_stuck_io,
	check_errors,
	check_drive_health,
	skip_unknown_health,
	check_degraded_arrays,
	check_halted_io,
	check_slow_drives,
	check_resyncs,
	check_queue_waits,
	check_mirror_lag,
	check_md_waits,
	check_noisy_owners,
	check_noisy_writers,
	check_file_system_waits,
	check_remote_completions,
	check_crowded_cpus,
	check_saturated_drives,
	check_fabric_latency,
	check_submitters,
	check_unexplained_waits,
	check_blocked_threads,
	sum_up,
	check_lost_share,
	check_lost_operations,
	check_late_disks,
	decide_outcome,
	NULL,
};

void diagnose(const struct window *window, struct diagnosis *diagnosis)
{
	rules_run(rules, window, diagnosis);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	findings_free(&diagnosis->findings);
	for (size_t i = 0; i < diagnosis->unchecked_count; i++)
		strings_free(&diagnosis->unchecked[i].subjects);
	g_free(diagnosis->unchecked);
	g_free(diagnosis->busy_disks);
	*diagnosis = (struct diagnosis){ 0 };
}
