/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* Limits on what refused frames may write each second. */
#pragma once

#include "filter_read.bpf.h"

enum budget_use {
	BUDGET_SOURCES,
	BUDGET_EVENTS,
	BUDGET_USES
};

struct budget {
	__u64 second;
	__u64 spent;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, BUDGET_USES);
	__type(key, __u32);
	__type(value, struct budget);
} budgets SEC(".maps");

/* Takes one from this second's budget. All CPUs share it, and stop writing once it is spent. */
static __always_inline bool spend(__u32 use, __u64 per_second)
{
	struct budget *budget = bpf_map_lookup_elem(&budgets, &use);
	__u64 second = bpf_ktime_get_coarse_ns() / NS_PER_S;

	if (!budget)
		return false;
	if (budget->second < second)
		*budget = (struct budget){ .second = second };
	if (budget->spent >= per_second)
		return false;
	__sync_fetch_and_add(&budget->spent, 1);
	return true;
}
