// SPDX-License-Identifier: MIT
#include "model/operation_log.h"

#include <stdlib.h>
#include <string.h>

#define MAJOR_SHARE 4
#define MAX_WORST_OF_ONE_CULPRIT 8

static bool is_same_process(const struct victim *a, const struct victim *b)
{
	return !strcmp(victim_name(a), victim_name(b)) && !strcmp(a->cgroup, b->cgroup);
}

static bool is_same_key(const struct lost_time *a, const struct lost_time *b)
{
	return wait_has_same_culprit(&a->wait, &b->wait) && !strcmp(a->wait.name, b->wait.name) &&
	       !strcmp(a->wait.device, b->wait.device) &&
	       !strcmp(a->wait.neighbour, b->wait.neighbour) &&
	       a->wait.is_self_inflicted == b->wait.is_self_inflicted &&
	       is_same_process(&a->victim, &b->victim) &&
	       !strcmp(a->victim.mount, b->victim.mount) &&
	       !strcmp(a->victim.device, b->victim.device);
}

/* A new container's first operations can come before its name is known. */
static void update_name(char name[CGROUP_NAME_SIZE], const char *later)
{
	if (later[0])
		text_copy(name, CGROUP_NAME_SIZE, later);
}

/* Returns false if it has no row, and there are `limit` rows already. */
static bool add_within(struct operation_totals *totals, const struct lost_time *added, size_t limit)
{
	for (size_t i = 0; i < totals->lost_time_count; i++) {
		struct lost_time *row = &totals->lost_times[i];

		if (!is_same_key(row, added))
			continue;
		row->ns += added->ns;
		row->major_ns += added->major_ns;
		row->count += added->count;
		update_name(row->victim.cgroup_name, added->victim.cgroup_name);
		update_name(row->wait.culprit_name, added->wait.culprit_name);
		if (added->longest_ns > row->longest_ns) {
			row->longest_ns = added->longest_ns;
			row->victim.pid = added->victim.pid;
		}
		return true;
	}
	if (totals->lost_time_count >= limit)
		return false;
	totals->lost_times =
		g_renew(struct lost_time, totals->lost_times, totals->lost_time_count + 1);
	totals->lost_times[totals->lost_time_count++] = *added;
	return true;
}

static void add_lost_time(struct operation_totals *totals, struct lost_time added)
{
	if (!added.ns || add_within(totals, &added, MAX_LOST_TIMES))
		return;
	added.victim = (struct victim){ .process = OTHERS };
	if (add_within(totals, &added, 2 * (size_t)MAX_LOST_TIMES))
		return;
	added.wait = (struct wait){ .cause = added.wait.cause, .culprit = OTHERS };
	add_within(totals, &added, SIZE_MAX);
}

static bool has_same_main_culprit(const struct operation *a, const struct operation *b)
{
	return wait_has_same_culprit(&operation_main_part(a)->wait, &operation_main_part(b)->wait);
}

/* Which one must go if `operation` is to come in, or the count if there is room. */
static size_t find_replaced(const struct operation_totals *totals,
			    const struct operation *operation)
{
	size_t alike = 0, shortest_alike = 0;

	for (size_t i = 0; i < totals->worst_count; i++) {
		if (has_same_main_culprit(&totals->worst[i], operation)) {
			alike++;
			shortest_alike = i;
		}
	}
	if (alike >= MAX_WORST_OF_ONE_CULPRIT)
		return shortest_alike;
	return MIN(totals->worst_count, (size_t)MAX_WORST_OPERATIONS - 1);
}

void operation_totals_keep_if_worst(struct operation_totals *totals,
				    const struct operation *operation)
{
	size_t place = find_replaced(totals, operation);

	if (place == totals->worst_count)
		totals->worst = g_renew(struct operation, totals->worst, ++totals->worst_count);
	else if (totals->worst[place].root.duration_ns < operation->root.duration_ns)
		operation_free(&totals->worst[place]);
	else
		return;
	for (; place && totals->worst[place - 1].root.duration_ns < operation->root.duration_ns;
	     place--)
		totals->worst[place] = totals->worst[place - 1];
	operation_copy(&totals->worst[place], operation);
}

static void add_wait(struct operation_totals *totals, const struct operation *operation,
		     const struct wait *wait, uint64_t ns, bool is_counted)
{
	const bool is_major = ns >= operation->root.duration_ns / MAJOR_SHARE;

	add_lost_time(totals, (struct lost_time){ *wait, operation->victim, ns, is_counted, ns,
						  is_major ? ns : 0 });
}

/* Time on a CPU gets a row of its own, since nothing was waited for. The part is counted once. */
static void add_part(struct operation_totals *totals, const struct operation *operation,
		     const struct time_part *part, uint64_t running_ns)
{
	static const struct wait running = { CAUSE_UNEXPLAINED, .name = WAIT_RUNNING,
					     .is_self_inflicted = true };
	const uint64_t waiting_ns = part->ns - running_ns;

	add_wait(totals, operation, &running, running_ns, running_ns > waiting_ns);
	add_wait(totals, operation, &part->wait, waiting_ns, running_ns <= waiting_ns);
}

void operation_totals_add(struct operation_totals *totals, const struct operation *operation)
{
	totals->count++;
	totals->ns += operation->root.duration_ns;
	for (size_t i = 0; i < operation->part_count; i++) {
		const struct time_part *part = &operation->parts[i];
		const uint64_t running_ns = part->wait.cause == CAUSE_UNEXPLAINED
						    ? MIN(operation->running_ns, part->ns)
						    : 0;

		add_part(totals, operation, part, running_ns);
	}
	operation_totals_keep_if_worst(totals, operation);
}

void operation_totals_merge(struct operation_totals *into, const struct operation_totals *from)
{
	into->count += from->count;
	into->ns += from->ns;
	into->unexamined += from->unexamined;
	into->unexamined_ns += from->unexamined_ns;
	for (size_t i = 0; i < from->lost_time_count; i++)
		add_lost_time(into, from->lost_times[i]);
	for (size_t i = 0; i < from->worst_count; i++)
		operation_totals_keep_if_worst(into, &from->worst[i]);
}

void operation_totals_free(struct operation_totals *totals)
{
	for (size_t i = 0; i < totals->worst_count; i++)
		operation_free(&totals->worst[i]);
	g_free(totals->worst);
	g_free(totals->lost_times);
	*totals = (struct operation_totals){ 0 };
}

static void replace_strings(struct strings *list, const struct strings *later)
{
	strings_free(list);
	for (size_t i = 0; i < later->count; i++)
		strings_add(list, later->items[i]);
}

void operation_log_append(struct operation_log *log, const struct operation_log *later)
{
	if (!later->over_ns)
		return;
	log->over_ns = MAX(log->over_ns, later->over_ns);
	operation_totals_merge(&log->finished, &later->finished);
	log->untimed += later->untimed;
	log->skipped_probes += later->skipped_probes;
	operation_totals_free(&log->waiting);
	operation_totals_merge(&log->waiting, &later->waiting);
	log->unconfirmed = later->unconfirmed;
	replace_strings(&log->frozen, &later->frozen);
	replace_strings(&log->suspended, &later->suspended);
}

struct operation_totals operation_log_totals(const struct operation_log *log)
{
	struct operation_totals totals = { 0 };

	operation_totals_merge(&totals, &log->finished);
	operation_totals_merge(&totals, &log->waiting);
	return totals;
}

void operation_log_free(struct operation_log *log)
{
	operation_totals_free(&log->finished);
	operation_totals_free(&log->waiting);
	strings_free(&log->frozen);
	strings_free(&log->suspended);
	*log = (struct operation_log){ 0 };
}

static int compare_causes(const void *left, const void *right)
{
	const struct ranked_cause *a = left, *b = right;

	if (a->largest->wait.is_self_inflicted != b->largest->wait.is_self_inflicted)
		return a->largest->wait.is_self_inflicted ? 1 : -1;
	if (a->ns != b->ns)
		return a->ns < b->ns ? 1 : -1;
	return (a->largest > b->largest) - (a->largest < b->largest);
}

static bool is_ranked_together(const struct lost_time *a, const struct lost_time *b)
{
	return wait_has_same_culprit(&a->wait, &b->wait) &&
	       a->wait.is_self_inflicted == b->wait.is_self_inflicted;
}

static bool is_new_victim(const struct operation_totals *totals, const struct lost_time *row)
{
	for (const struct lost_time *earlier = totals->lost_times; earlier < row; earlier++)
		if (is_ranked_together(earlier, row) &&
		    is_same_process(&earlier->victim, &row->victim))
			return false;
	return true;
}

/* Whether others waited behind this row's process, so that it is no victim of that cause. */
static bool is_neighbour(const struct operation_totals *totals, const struct lost_time *row)
{
	for (size_t i = 0; i < totals->lost_time_count && row->victim.process[0]; i++) {
		const struct lost_time *other = &totals->lost_times[i];

		if (!strcmp(other->wait.neighbour, row->victim.process) &&
		    is_ranked_together(other, row) &&
		    !is_same_process(&other->victim, &row->victim))
			return true;
	}
	return false;
}

static bool is_better_example(const struct operation_totals *totals, const struct lost_time *row,
			      const struct lost_time *other)
{
	const bool is_victim = !is_neighbour(totals, row);

	return is_victim == is_neighbour(totals, other) ? is_victim : row->ns > other->ns;
}

struct ranked_cause *operation_totals_rank(const struct operation_totals *totals, size_t *count)
{
	struct ranked_cause *causes = g_new0(struct ranked_cause, totals->lost_time_count + 1);

	*count = 0;
	for (size_t i = 0; i < totals->lost_time_count; i++) {
		const struct lost_time *row = &totals->lost_times[i];
		struct ranked_cause *cause = causes;

		while (cause->largest && !is_ranked_together(cause->largest, row))
			cause++;
		*count += !cause->largest;
		if (!cause->largest || is_better_example(totals, row, cause->largest))
			cause->largest = row;
		cause->ns += row->ns;
		cause->count += row->count;
		cause->longest_ns = MAX(cause->longest_ns, row->longest_ns);
		cause->victim_count += is_new_victim(totals, row);
	}
	qsort(causes, *count, sizeof(*causes), compare_causes);
	return causes;
}
