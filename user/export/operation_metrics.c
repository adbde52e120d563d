// SPDX-License-Identifier: MIT
#include "export/operation_metrics.h"

#include "util/clock.h"

#define IDLE_NS (3600 * NS_PER_S)

struct culprit {
	struct wait wait;
	uint64_t ns, changed_ns;
};

/* NULL if it is new and there is no room. */
static struct culprit *find_or_add(GArray *culprits, const struct wait *wait)
{
	for (guint i = 0; i < culprits->len; i++)
		if (wait_has_same_culprit(&g_array_index(culprits, struct culprit, i).wait, wait))
			return &g_array_index(culprits, struct culprit, i);
	if (culprits->len == MAX_EXPORTED_CULPRITS)
		return NULL;
	g_array_append_val(culprits, ((struct culprit){ .wait = *wait }));
	return &g_array_index(culprits, struct culprit, culprits->len - 1);
}

static void count_finished(struct operation_counters *counters,
			   const struct operation_totals *finished, uint64_t now_ns)
{
	if (!counters->culprits)
		counters->culprits = g_array_new(false, false, sizeof(struct culprit));
	for (guint i = counters->culprits->len; i--;)
		if (now_ns - g_array_index(counters->culprits, struct culprit, i).changed_ns >=
		    IDLE_NS)
			g_array_remove_index(counters->culprits, i);
	counters->count += finished->count + finished->unexamined;
	counters->unexamined += finished->unexamined;
	for (size_t i = 0; i < finished->lost_time_count; i++) {
		const struct lost_time *row = &finished->lost_times[i];
		struct culprit *culprit =
			row->wait.culprit[0] ? find_or_add(counters->culprits, &row->wait) : NULL;

		counters->cause_ns[row->wait.cause] += row->ns;
		if (!culprit)
			continue;
		culprit->ns += row->ns;
		culprit->changed_ns = now_ns;
	}
}

static void add_culprits(struct metrics *metrics, enum family_id family, const GArray *culprits)
{
	for (guint i = 0; i < culprits->len; i++) {
		const struct culprit *culprit = &g_array_index(culprits, struct culprit, i);
		struct labels labels = labels_with(NULL, "cause", cause_name(culprit->wait.cause));

		labels_add(&labels, "culprit", culprit->wait.culprit);
		metrics_add_billionths(metrics, family, &labels, culprit->ns);
	}
}

static void add_waiting(struct metrics *metrics, const struct operation_totals *waiting)
{
	g_autoptr(GArray) culprits = g_array_new(false, false, sizeof(struct culprit));

	metrics_add(metrics, METRIC_WAITING_OPERATIONS, NULL, waiting->count + waiting->unexamined);
	for (size_t i = 0; i < waiting->lost_time_count; i++) {
		struct culprit *culprit = find_or_add(culprits, &waiting->lost_times[i].wait);

		if (culprit)
			culprit->ns = MAX(culprit->ns, waiting->lost_times[i].longest_ns);
	}
	add_culprits(metrics, METRIC_WAITING_SECONDS, culprits);
}

void operation_metrics_add(struct metrics *metrics, struct operation_counters *counters,
			   const struct operation_log *log, uint64_t now_ns)
{
	if (!log->over_ns)
		return;
	count_finished(counters, &log->finished, now_ns);
	metrics_add(metrics, METRIC_SLOW_OPERATIONS, NULL, counters->count);
	metrics_add(metrics, METRIC_SLOW_UNEXAMINED, NULL, counters->unexamined);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		const struct labels labels = labels_with(NULL, "cause", cause_name(cause));

		metrics_add_billionths(metrics, METRIC_SLOW_CAUSE_SECONDS, &labels,
				       counters->cause_ns[cause]);
	}
	add_culprits(metrics, METRIC_SLOW_CULPRIT_SECONDS, counters->culprits);
	add_waiting(metrics, &log->waiting);
}

void operation_counters_free(struct operation_counters *counters)
{
	g_clear_pointer(&counters->culprits, g_array_unref);
}
