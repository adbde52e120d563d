// SPDX-License-Identifier: MIT
#include "checks/past_diagnosis.h"

#include <string.h>

#include "checks/rule_health.h"
#include "record/print_history.h"

int past_context_read(struct past_context *context, struct history *history, struct error *error)
{
	int result;

	*context = (struct past_context){ 0 };
	result = history_read_incidents(history, &context->incidents, error);
	if (!result)
		result = history_read_events(history, &context->events, error);
	if (result)
		return result;
	return history_read_latest_node(history, &context->latest, &context->latest_boot, error);
}

void past_context_note_renamings(struct past_context *context)
{
	for (guint i = 0; i < context->incidents->len; i++)
		incident_note_renaming(&g_array_index(context->incidents, struct incident, i),
				       &context->latest, context->latest_boot);
}

void past_context_free(struct past_context *context)
{
	g_clear_pointer(&context->incidents, g_array_unref);
	g_clear_pointer(&context->events, g_array_unref);
	node_free(&context->latest);
}

/* A finding, and the incidents that were like it. */
struct dated_finding {
	struct incident worst;
	bool is_of_sum;
	const struct incident *first;
	size_t count;
	const struct incident *longest;
};

static uint64_t length_of(const struct incident *incident)
{
	return incident->end_unix_ns - incident->begin_unix_ns;
}

static void add_incident(GArray *all, const struct incident *incident)
{
	struct dated_finding *dated = (struct dated_finding *)all->data;
	guint index = 0;

	while (index < all->len && !incidents_are_alike(&dated[index].worst, incident))
		index++;
	if (index == all->len)
		g_array_append_val(all, ((struct dated_finding){ .worst = *incident }));
	dated = &g_array_index(all, struct dated_finding, index);
	/* The sum's finding is what a live run would have given, unless that is only a note. */
	if (incident->finding.severity > dated->worst.finding.severity &&
	    (!dated->is_of_sum || dated->worst.finding.severity == SEVERITY_INFO))
		dated->worst = *incident;
	if (!dated->count++)
		dated->first = incident;
	if (!dated->longest || length_of(incident) > length_of(dated->longest))
		dated->longest = incident;
}

static void add_dated(struct findings *findings, struct dated_finding *dated,
		      const struct past_context *context)
{
	struct finding *finding = &dated->worst.finding;

	/* A sum has only its last SMART sample. An incident was judged by those of its own time. */
	if (dated->longest &&
	    finding_blames_heat(finding) != finding_blames_heat(&dated->longest->finding))
		*finding = dated->longest->finding;
	if (dated->count)
		WRITE(finding->evidence, " It was raised %s",
		      incident_time_phrase(dated->first).text);
	if (dated->count > 1)
		WRITE(finding->evidence, ", and %s", counted(dated->count - 1, "more time").text);
	if (dated->count)
		WRITE(finding->evidence, ".");
	incident_note_renaming(&dated->worst, &context->latest, context->latest_boot);
	findings_add(findings, finding);
}

void diagnosis_add_incidents(struct diagnosis *diagnosis, const struct window *sum,
			     const struct past_context *context, const struct history *history,
			     size_t first, size_t end)
{
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct dated_finding));
	const struct time_range range = history_range_of(history, first, end);
	const uint64_t boot = history_step_at(history, first)->boot;

	for (size_t i = 0; i < diagnosis->findings.count; i++) {
		const struct finding *finding = &diagnosis->findings.items[i];
		const struct incident whole = { .boot = boot,
						.drive =
							finding_drive_identity(finding, &sum->node),
						.finding = *finding };

		g_array_append_val(all, ((struct dated_finding){ whole, .is_of_sum = true }));
	}
	for (guint i = 0; i < context->incidents->len; i++) {
		const struct incident *incident =
			&g_array_index(context->incidents, struct incident, i);

		if (incident->boot == boot && incident->end_unix_ns > range.since_ns &&
		    incident->begin_unix_ns < range.until_ns)
			add_incident(all, incident);
	}
	findings_free(&diagnosis->findings);
	for (guint i = 0; i < all->len; i++)
		add_dated(&diagnosis->findings, &g_array_index(all, struct dated_finding, i),
			  context);
	if (findings_have_problem(&diagnosis->findings))
		diagnosis->outcome = OUTCOME_PROBLEM;
}

static void take_unchecked(struct diagnosis *whole, struct unchecked *added)
{
	for (size_t i = 0; i < whole->unchecked_count; i++)
		if (!strcmp(whole->unchecked[i].id, added->id) &&
		    !strcmp(whole->unchecked[i].reason, added->reason))
			return;
	whole->unchecked = g_renew(struct unchecked, whole->unchecked, whole->unchecked_count + 1);
	whole->unchecked[whole->unchecked_count++] = *added;
	added->subjects = (struct strings){ 0 };
}

/* The disks that are listed stay those of the later part, whose names are the newer ones. */
static void add_earlier_part(struct diagnosis *later, struct diagnosis *earlier)
{
	for (size_t i = 0; i < earlier->findings.count; i++)
		findings_add(&later->findings, &earlier->findings.items[i]);
	for (size_t i = 0; i < earlier->unchecked_count; i++)
		take_unchecked(later, &earlier->unchecked[i]);
	if (earlier->no_verdict_reason[0])
		text_copy(later->no_verdict_reason, sizeof(later->no_verdict_reason),
			  earlier->no_verdict_reason);
	if (later->outcome != OUTCOME_PROBLEM && earlier->outcome != OUTCOME_TOO_FEW_SAMPLES)
		later->outcome = earlier->outcome;
	later->span_ns += earlier->span_ns;
	later->ios += earlier->ios;
	later->slow_operations += earlier->slow_operations;
	later->operations_over_ns = earlier->operations_over_ns ? later->operations_over_ns : 0;
	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		later->lost[reason] += earlier->lost[reason];
}

void diagnosis_add_incidents_in_gaps(struct diagnosis *diagnosis,
				     const struct past_context *context, const GArray *parts)
{
	for (guint i = 0; i < context->incidents->len; i++) {
		const struct incident *incident =
			&g_array_index(context->incidents, struct incident, i);
		bool is_in_part = false;

		for (guint j = 0; j < parts->len; j++)
			is_in_part |= incident->end_unix_ns >
					      g_array_index(parts, struct time_range, j).since_ns &&
				      incident->begin_unix_ns <
					      g_array_index(parts, struct time_range, j).until_ns;
		if (!is_in_part)
			add_dated(
				&diagnosis->findings,
				&(struct dated_finding){ *incident, false, incident, 1, incident },
				context);
	}
}

void diagnosis_note_gaps(struct diagnosis *diagnosis, const struct history *history)
{
	uint64_t missing_ns = 0;

	for (guint i = 0; i < history->gaps->len; i++) {
		const struct history_gap *gap =
			&g_array_index(history->gaps, struct history_gap, i);

		missing_ns += gap->end_unix_ns - gap->begin_unix_ns;
	}
	if (missing_ns >= NS_PER_S && !diagnosis->no_verdict_reason[0])
		WRITE(diagnosis->no_verdict_reason, "%s of that time were not recorded",
		      format_wait((double)missing_ns / NS_PER_S).text);
	if (history->gaps->len && !diagnosis->no_verdict_reason[0])
		WRITE(diagnosis->no_verdict_reason, "some of that time was not recorded");
	if (findings_have_problem(&diagnosis->findings))
		diagnosis->outcome = OUTCOME_PROBLEM;
	else if (diagnosis->no_verdict_reason[0])
		diagnosis->outcome = OUTCOME_TOO_FEW_SAMPLES;
}

static int add_part(struct history_source steps, const struct past_context *context,
		    struct diagnosis *diagnosis, struct strings *coverage_warnings,
		    struct error *error)
{
	const size_t first = steps.next;
	struct diagnosis earlier = *diagnosis;
	struct window sum;
	int result = source_sum(&steps.source, NULL, &sum, error);

	if (!result && sum.snapshot.span_ns) {
		diagnose(&sum, diagnosis);
		diagnosis_add_incidents(diagnosis, &sum, context, steps.history, first, steps.end);
		if (earlier.span_ns)
			add_earlier_part(diagnosis, &earlier);
		diagnosis_free(&earlier);
	}
	for (size_t i = 0; i < sum.coverage_warnings.count; i++)
		strings_add_unique(coverage_warnings, sum.coverage_warnings.items[i]);
	window_free(&sum);
	return result;
}

int diagnose_past(struct history *history, const struct past_context *context,
		  struct diagnosis *diagnosis, struct strings *coverage_warnings,
		  struct error *error)
{
	g_autoptr(GArray) parts = g_array_new(false, false, sizeof(struct time_range));

	*diagnosis = (struct diagnosis){ 0 };
	for (size_t first = 0, end; first < history->steps->len; first = end) {
		const uint64_t span_before_ns = diagnosis->span_ns;
		struct time_range range;
		int result;

		end = history_part_end(history, first);
		range = history_range_of(history, first, end);
		result = add_part(history_source(history, first, end), context, diagnosis,
				  coverage_warnings, error);
		if (result)
			return result;
		if (diagnosis->span_ns != span_before_ns)
			g_array_append_val(parts, range);
	}
	diagnosis_add_incidents_in_gaps(diagnosis, context, parts);
	diagnosis_note_gaps(diagnosis, history);
	return 0;
}
