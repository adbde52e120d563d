/* SPDX-License-Identifier: MIT */
/* When a tracer reads the node's disks again. */
#pragma once

#include "sys/host.h"

struct rescan_timer {
	uint64_t period_ns; /* the longest time between two rescans, or 0 for the default */
	uint64_t rescanned_ns;
	uint64_t cost_ns; /* set by the tracer: the CPU time of the last one that found no change */
	uint64_t hints;
	uint64_t events_seen, events_rescanned; /* counts of uevents */
	uint64_t events_paid_ns; /* when their rescans so far will be within their share */
};

/* The default. */
uint64_t rescan_period_ns(const struct host *host);
/* `hints` is a count that rises when the programs see a sign of a change. */
bool rescan_timer_is_due(struct rescan_timer *timer, const struct host *host, uint64_t hints);
void rescan_timer_note_rescan(struct rescan_timer *timer);
