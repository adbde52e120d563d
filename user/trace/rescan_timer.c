// SPDX-License-Identifier: MIT
#include "trace/rescan_timer.h"

#include <glib.h>

#include "util/clock.h"

/*
 * No hint shows an idle hidden disk or a changed setting, so there is a rescan every second. It
 * lists each hardware queue and its interrupt, so on a large node that is stretched.
 */
#define QUEUES_PER_SECOND 1000
#define LONGEST_PERIOD_S 5
/*
 * Uevents of other devices can come without end. After this many rescans, those for uevents that
 * bring no new disk take at most one part in EVENT_COST_SHARE of this process's CPU.
 */
#define EVENT_BURST 20
#define EVENT_COST_SHARE 400

uint64_t rescan_period_ns(const struct host *host)
{
	uint64_t queues = 0;

	for (size_t i = 0; i < host->disk_count; i++)
		queues += host->disks[i]->queues.count;
	return MIN(1 + queues / QUEUES_PER_SECOND, LONGEST_PERIOD_S) * NS_PER_S;
}

static bool is_due_for_events(struct rescan_timer *timer, const struct host *host, uint64_t now_ns)
{
	const uint64_t earlier = timer->events_seen;
	const uint64_t pause_ns = timer->cost_ns * EVENT_COST_SHARE;

	timer->events_seen = host_event_count(host);
	if (timer->events_seen == timer->events_rescanned)
		return false;
	if (timer->events_paid_ns > now_ns + EVENT_BURST * pause_ns)
		return timer->events_seen != earlier && host_has_other_disks(host);
	timer->events_paid_ns = MAX(timer->events_paid_ns, now_ns) + pause_ns;
	return true;
}

bool rescan_timer_is_due(struct rescan_timer *timer, const struct host *host, uint64_t hints)
{
	const uint64_t earlier_hints = timer->hints, now_ns = clock_ns(CLOCK_MONOTONIC);

	timer->hints = hints;
	return is_due_for_events(timer, host, now_ns) || hints != earlier_hints ||
	       now_ns - timer->rescanned_ns >=
		       (timer->period_ns ? timer->period_ns : rescan_period_ns(host));
}

void rescan_timer_note_rescan(struct rescan_timer *timer)
{
	timer->events_rescanned = timer->events_seen;
	timer->rescanned_ns = clock_ns(CLOCK_MONOTONIC);
}
