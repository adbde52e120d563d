/* SPDX-License-Identifier: MIT */
/* Notices that the wall clock was set between two spans. Their lengths are by a steady clock. */
#pragma once

#include "model/snapshot.h"

#define CLOCK_STEP_NS (500 * NS_PER_MS)

static inline uint64_t snapshot_begin_ns(const struct snapshot *snapshot)
{
	return snapshot->unix_ns > snapshot->span_ns ? snapshot->unix_ns - snapshot->span_ns : 0;
}

static inline bool time_follows(uint64_t begin_unix_ns, uint64_t earlier_end_unix_ns)
{
	return begin_unix_ns < earlier_end_unix_ns + CLOCK_STEP_NS &&
	       earlier_end_unix_ns < begin_unix_ns + CLOCK_STEP_NS;
}
