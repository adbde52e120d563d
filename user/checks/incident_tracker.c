// SPDX-License-Identifier: MIT
#include "checks/incident_tracker.h"

#include "checks/diagnose.h"
#include "checks/rule_health.h"
#include "model/clock_step.h"
#include "model/device_fields.h"

/* An interval can be slightly shorter than a second. */
#define SLACK_NS (200 * NS_PER_MS)
/* See end_incident(). */
#define LONGER_SPAN_NS (RULES_SPAN_NS + 3 * NS_PER_S)
/* A window's rows of cgroups and initiators. Of those below both limits, no rule can say much. */
#define LEAST_OWNER_ROWS 32
#define MOST_OWNER_ROWS 1024
#define BUSY_IOS 3
#define BUSY_NS (10 * NS_PER_MS)

static struct window *window_at(const struct incident_tracker *tracker, guint index)
{
	return tracker->windows->pdata[index];
}

static const struct window *newest(const struct incident_tracker *tracker)
{
	return window_at(tracker, tracker->windows->len - 1);
}

static guint first_of_last(const struct incident_tracker *tracker, uint64_t span_ns)
{
	guint first = tracker->windows->len;

	for (uint64_t sum_ns = 0; first && sum_ns + SLACK_NS < span_ns;)
		sum_ns += window_at(tracker, --first)->snapshot.span_ns;
	return first;
}

static struct findings find(const struct incident_tracker *tracker, uint64_t span_ns,
			    const struct node_activity *activity)
{
	struct diagnosis diagnosis;
	struct findings findings;
	struct window sum = { 0 };

	for (guint i = first_of_last(tracker, span_ns); i < tracker->windows->len; i++)
		window_add(&sum, window_at(tracker, i));
	sum.activity = *activity;
	diagnose(&sum, &diagnosis);
	sum.activity = (struct node_activity){ 0 };
	window_free(&sum);
	findings = diagnosis.findings;
	diagnosis.findings = (struct findings){ 0 };
	diagnosis_free(&diagnosis);
	return findings;
}

bool tracked_incident_had(const struct incident_tracker *tracker,
			  const struct tracked_incident *tracked, enum severity severity,
			  uint64_t within_ns)
{
	return tracked->raised_ns[severity] &&
	       tracker->now_ns - tracked->raised_ns[severity] <= within_ns;
}

static uint64_t pause_of(const struct incident_tracker *tracker,
			 const struct tracked_incident *tracked)
{
	uint64_t latest_ns = 0;

	for (enum severity severity = 0; severity <= SEVERITY_CRITICAL; severity++)
		latest_ns = MAX(latest_ns, tracked->raised_ns[severity]);
	return tracker->now_ns - latest_ns;
}

/* A note and a problem with one id and subject are two incidents, each with its own times. */
static struct tracked_incident *find_open(const struct incident_tracker *tracker,
					  const struct incident *seen)
{
	FOR_EACH_INCIDENT(tracked, tracker)
		if (!tracked->is_closed &&
		    (tracked->incident.is_ongoing ||
		     pause_of(tracker, tracked) <= INCIDENT_PAUSE_NS) &&
		    !tracked->incident.finding.severity == !seen->finding.severity &&
		    incidents_are_alike(&tracked->incident, seen))
			return tracked;
	return NULL;
}

/* When the list is full, one that has ended makes room, or else a less severe one. */
static bool make_room(struct incident_tracker *tracker, enum severity severity)
{
	const struct tracked_incident *first = (struct tracked_incident *)tracker->tracked->data;

	if (tracker->tracked->len < MAX_TRACKED_INCIDENTS)
		return true;
	for (int needs_end = 1; needs_end >= 0; needs_end--) {
		FOR_EACH_INCIDENT(tracked, tracker) {
			if (needs_end ? tracked->incident.is_ongoing
				      : tracked->incident.finding.severity >= severity)
				continue;
			g_array_remove_index(tracker->tracked, (guint)(tracked - first));
			return true;
		}
	}
	return false;
}

/* A stuck request shows when the trouble began. Otherwise that is the interval that raised it. */
static uint64_t begin_of(const struct window *window, const struct finding *finding)
{
	const struct device *device = finding_subject_device(finding, &window->node);
	const struct inflight inflight =
		device_inflight(&window->snapshot, device ? device->disk->state.diskseq : 0);
	const uint64_t age_ns = MAX(window->snapshot.span_ns, inflight_stuck_ns(&inflight));

	return window->snapshot.unix_ns - MIN(age_ns, window->snapshot.unix_ns);
}

static struct tracked_incident *begin_incident(struct incident_tracker *tracker,
					       const struct incident *seen)
{
	struct tracked_incident tracked = { .incident = *seen,
					    .number = tracker->next_number++,
					    .first_unix_ns = newest(tracker)->snapshot.unix_ns };

	tracked.incident.begin_unix_ns = begin_of(newest(tracker), &seen->finding);
	g_array_append_val(tracker->tracked, tracked);
	return &g_array_index(tracker->tracked, struct tracked_incident, tracker->tracked->len - 1);
}

static bool is_as_bad(const struct finding *a, const struct finding *b)
{
	if (a->severity != b->severity)
		return a->severity > b->severity;
	return a->lost_ns != b->lost_ns ? a->lost_ns > b->lost_ns : a->weight >= b->weight;
}

/* Heat is an incident's cause if it was so for most of the time, not just at its worst. */
static void keep_worst(struct tracked_incident *tracked, const struct finding *finding)
{
	struct finding *kept = &tracked->incident.finding;
	const bool blames_heat = finding_blames_heat(finding);

	tracked->heat_balance += blames_heat ? 1 : -1;
	if (finding->severity == kept->severity && blames_heat != finding_blames_heat(kept)
		    ? blames_heat == (tracked->heat_balance > 0)
		    : is_as_bad(finding, kept))
		*kept = *finding;
}

static struct incident incident_of(const struct incident_tracker *tracker,
				   const struct finding *finding)
{
	return (struct incident){ .drive = finding_drive_identity(finding, &newest(tracker)->node),
				  .finding = *finding };
}

static void raise_finding(struct incident_tracker *tracker, const struct finding *finding)
{
	const struct incident seen = incident_of(tracker, finding);
	struct tracked_incident *tracked = find_open(tracker, &seen);
	struct incident *incident;

	if (!tracked && !make_room(tracker, finding->severity))
		return;
	tracked = tracked ? tracked : begin_incident(tracker, &seen);
	incident = &tracked->incident;
	tracked->has_changed |=
		!incident->is_ongoing || finding->severity > incident->finding.severity;
	keep_worst(tracked, finding);
	incident->is_ongoing = true;
	incident->end_unix_ns = newest(tracker)->snapshot.unix_ns;
	tracked->raised_ns[finding->severity] = tracker->now_ns;
	tracked->oldest_unix_ns =
		window_at(tracker, first_of_last(tracker, RULES_SPAN_NS))->snapshot.unix_ns;
}

/*
 * A stall is raised until it has left the span, and so ended with that span's oldest interval. A
 * state, such as a degraded array, is raised until it ends. A longer span tells the two apart: it
 * still has the stall.
 */
static void end_incident(const struct incident_tracker *tracker, struct tracked_incident *tracked,
			 const struct findings *of_longer_span)
{
	struct incident *incident = &tracked->incident;

	incident->is_ongoing = false;
	tracked->has_changed = true;
	for (size_t i = 0; i < of_longer_span->count; i++) {
		const struct incident seen = incident_of(tracker, &of_longer_span->items[i]);

		if (seen.finding.severity && incidents_are_alike(incident, &seen))
			incident->end_unix_ns =
				MAX(tracked->first_unix_ns, tracked->oldest_unix_ns);
	}
}

static void end_incidents(struct incident_tracker *tracker, const struct node_activity *activity)
{
	struct findings of_longer_span = { 0 };
	bool has_looked = false;

	FOR_EACH_INCIDENT(tracked, tracker) {
		if (!tracked->incident.is_ongoing || !pause_of(tracker, tracked))
			continue;
		if (!has_looked && tracked->incident.finding.severity) {
			of_longer_span = find(tracker, LONGER_SPAN_NS, activity);
			has_looked = true;
		}
		end_incident(tracker, tracked, &of_longer_span);
	}
	findings_free(&of_longer_span);
	for (guint i = tracker->tracked->len; i--;)
		if (pause_of(tracker, &g_array_index(tracker->tracked, struct tracked_incident,
						     i)) > INCIDENT_PAUSE_NS + INCIDENT_LINGER_NS)
			g_array_remove_index(tracker->tracked, i);
}

/* An incident's start and end must be by one clock. */
static void close_all(struct incident_tracker *tracker)
{
	FOR_EACH_INCIDENT(tracked, tracker) {
		tracked->has_changed |= tracked->incident.is_ongoing;
		tracked->incident.is_ongoing = false;
		tracked->is_closed = true;
	}
	g_ptr_array_set_size(tracker->windows, 0);
}

static void free_window(void *window)
{
	window_free(window);
	g_free(window);
}

/* Short-lived cgroups would otherwise take 3 KiB for each of their rows, in every window. */
static void merge_idle_owners(struct snapshot *snapshot)
{
	unsigned int busy = 0;

	for (size_t i = 0; i < snapshot->row_count; i++) {
		const struct row *row = snapshot->rows[i];

		busy += row->key.owner[0] && (row->histogram.sum_ns >= BUSY_NS ||
					      histogram_count(&row->histogram) >= BUSY_IOS);
	}
	snapshot_limit_owners(snapshot, MIN(LEAST_OWNER_ROWS + busy, MOST_OWNER_ROWS));
}

void incident_tracker_add(struct incident_tracker *tracker, struct window *window,
			  const struct node_activity *activity)
{
	struct findings findings;

	if (!tracker->windows) {
		tracker->windows = g_ptr_array_new_with_free_func(free_window);
		tracker->tracked = g_array_new(false, false, sizeof(struct tracked_incident));
	} else if (!time_follows(snapshot_begin_ns(&window->snapshot),
				 newest(tracker)->snapshot.unix_ns)) {
		close_all(tracker);
	}
	merge_idle_owners(&window->snapshot);
	tracker->now_ns += window->snapshot.span_ns;
	g_ptr_array_add(tracker->windows, g_memdup2(window, sizeof(*window)));
	*window = (struct window){ 0 };
	g_ptr_array_remove_range(tracker->windows, 0, first_of_last(tracker, LONGER_SPAN_NS));

	findings = find(tracker, RULES_SPAN_NS, activity);
	for (size_t i = 0; i < findings.count; i++)
		raise_finding(tracker, &findings.items[i]);
	findings_free(&findings);
	end_incidents(tracker, activity);
}

void incident_tracker_free(struct incident_tracker *tracker)
{
	g_clear_pointer(&tracker->windows, g_ptr_array_unref);
	g_clear_pointer(&tracker->tracked, g_array_unref);
}
