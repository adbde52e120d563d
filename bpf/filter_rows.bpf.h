/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * The accounting's rows of initiators and of host NQNs. When a table is full, the frame that needs
 * a row frees the rows of peers that have gone, so no process has to. The kernel's LRU maps are not
 * suitable: they drop a row's counts, and may evict a host that is still connected.
 */
#pragma once

#include "filter_cpu.bpf.h"

/* These limit the cost of freeing rows for one frame, and how often a full table is searched. */
#define ROWS_FREED_AT_ONCE 16
#define FULL_TABLE_PAUSE_NS 1000000000LL

#define STAMP_STEP_NS 1000000000LL
/* A lower value is not a timestamp: an older program left 0 there, or a count of connections. */
#define LEAST_STAMP_NS (1ULL << 24)
#define STAMP_FREEING (-1LL)

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, FILTER_INITIATORS);
	__type(key, union filter_address);
	__type(value, struct filter_initiator);
} initiators SEC(".maps");

/* The value is a stamp, as `seen_ns`. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, FILTER_HOSTS);
	__type(key, struct filter_host);
	__type(value, __s64);
} hosts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct filter_unlisted);
} unlisted SEC(".maps");

/* For new entries, which are too large for the stack. */
static const union {
	struct filter_initiator initiator;
	struct filter_flow flow;
} blank;

struct sweep {
	__s64 now;
	__u64 freed; /* bounded, since the verifier ignores that a callback returns 1 */
};

static __always_inline struct filter_unlisted *find_unlisted(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&unlisted, &zero);
}

static __always_inline void *find_or_add(void *map, const void *key)
{
	void *value = bpf_map_lookup_elem(map, key);

	if (value)
		return value;
	bpf_map_update_elem(map, key, &blank, BPF_NOEXIST);
	return bpf_map_lookup_elem(map, key);
}

/* Compare-and-swap: if a frame renews the row at the same moment, only one of the two succeeds. */
static __always_inline bool claim_if_departed(__s64 *stamp, __s64 now)
{
	__s64 seen = *(volatile __s64 *)stamp;

	if ((__u64)seen < LEAST_STAMP_NS) {
		__sync_val_compare_and_swap(stamp, seen, now);
		return false;
	}
	return now - seen >= FILTER_DEPARTED_NS &&
	       __sync_val_compare_and_swap(stamp, seen, STAMP_FREEING) == seen;
}

/* Returns false if the row is being freed. */
static __always_inline bool renew(__s64 *stamp, __s64 now)
{
	__s64 seen = *(volatile __s64 *)stamp;

	if (seen == STAMP_FREEING)
		return false;
	return usually(now - seen < STAMP_STEP_NS) ||
	       __sync_val_compare_and_swap(stamp, seen, now) != STAMP_FREEING;
}

__noinline int move_to_unlisted(const struct filter_initiator *row)
{
	struct filter_unlisted *rest = find_unlisted();

	if (!row || !rest)
		return 0;
	for (__u32 i = 0; i < sizeof(*row) / sizeof(__u64); i++)
		if (i != __builtin_offsetof(struct filter_initiator, seen_ns) / sizeof(__u64))
			__sync_fetch_and_add((__u64 *)&rest->counts + i, ((const __u64 *)row)[i]);
	rest->departed++;
	return 0;
}

static long free_initiator(void *map, const union filter_address *address,
			   struct filter_initiator *row, struct sweep *sweep)
{
	if (sweep->freed >= ROWS_FREED_AT_ONCE)
		return 1;
	if (!claim_if_departed(&row->seen_ns, sweep->now))
		return 0;
	move_to_unlisted(row);
	bpf_map_delete_elem(map, address);
	sweep->freed++;
	return 0;
}

static long free_host(void *map, const struct filter_host *host, __s64 *stamp, struct sweep *sweep)
{
	if (sweep->freed >= ROWS_FREED_AT_ONCE)
		return 1;
	if (!claim_if_departed(stamp, sweep->now))
		return 0;
	bpf_map_delete_elem(map, host);
	sweep->freed++;
	return 0;
}

/* `sequence` also acts as a lock, so that only one CPU frees rows at a time. */
__noinline int free_departed_initiators(__s64 now)
{
	struct filter_unlisted *rest = find_unlisted();
	struct sweep sweep = { .now = now };
	__u64 even;

	if (!rest || now < rest->initiators_full_until_ns)
		return 0;
	even = rest->sequence & ~1ULL;
	if (__sync_val_compare_and_swap(&rest->sequence, even, even + 1) != even)
		return 0;
	bpf_for_each_map_elem(&initiators, free_initiator, &sweep, 0);
	if (!sweep.freed)
		rest->initiators_full_until_ns = now + FULL_TABLE_PAUSE_NS;
	/* An exchange, so that no reader sees it before the rows have moved. */
	__sync_lock_test_and_set(&rest->sequence, even + 2);
	return 0;
}

__noinline int free_departed_hosts(__s64 now)
{
	struct filter_unlisted *rest = find_unlisted();
	struct sweep sweep = { .now = now };

	if (!rest || now < rest->hosts_full_until_ns)
		return 0;
	bpf_for_each_map_elem(&hosts, free_host, &sweep, 0);
	if (!sweep.freed)
		rest->hosts_full_until_ns = now + FULL_TABLE_PAUSE_NS;
	return 0;
}

/* Where to count a frame from this address. */
static __always_inline struct filter_initiator *find_initiator(const union filter_address *address,
							       struct filter_counters *counters,
							       __s64 now)
{
	struct filter_initiator *row = find_or_add(&initiators, address);
	struct filter_unlisted *rest;

	if (rarely(!row)) {
		free_departed_initiators(now);
		row = find_or_add(&initiators, address);
	}
	if (usually(row) && renew(&row->seen_ns, now))
		return row;
	add_on_cpu(&counters->accounting_overflows, 1);
	rest = find_unlisted();
	if (!rest)
		return NULL;
	barrier_var(
		rest); /* or the offset is added before the test, which older verifiers refuse */
	return &rest->counts;
}

/* Returns whether it has a row. */
static __always_inline bool renew_host(const struct filter_host *host, __s64 now)
{
	__s64 *stamp = find_or_add(&hosts, host);

	if (!stamp) {
		free_departed_hosts(now);
		stamp = find_or_add(&hosts, host);
	}
	return stamp && renew(stamp, now);
}
