/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * Defines a program with its spares (see spares.h), of which at most one handles each event.
 *
 * All programs of an event get the same `ctx`, which is on the stack, so no other event that is
 * under way has that address. The copies leave a mark under it, with a bit for each that has run. A
 * mark outlives its event if a copy was skipped; a copy that finds its own bit knows it to be old.
 */
#pragma once

#include "spares.h"
#include "store.bpf.h"

#include <bpf/bpf_tracing.h>

/* From its low end, a mark has the copies' bits, the address, the group and the time. */
#define MARK_COPIES (BIT(PROGRAM_COPIES) - 1ULL)
#define MARK_GROUP_SHIFT 47
#define MARK_TIME_SHIFT (MARK_GROUP_SHIFT + SPARE_GROUP_BITS)
#define MARK_KEY (((1ULL << MARK_TIME_SHIFT) - 1) & ~MARK_COPIES)
#define MARK_TIME_JIFFIES_SHIFT 10 /* its unit is 1 to 10 seconds */

/* Tells apart objects that share the maps below. If 0, the verifier removes all of this. */
const volatile __u32 spare_group = 0;
volatile __u32 spare_state;

struct mark_set {
	__u64 marks[SET_WAYS];
};

/* The loader sizes it. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE); /* for the alignment */
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct mark_set);
} marks SEC(".maps");

/* By group: the events that the main programs saw while they had spares. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1 << SPARE_GROUP_BITS);
	__type(key, __u32);
	__type(value, __u64);
} marked_events SEC(".maps");

enum copy_position {
	RUNS_FIRST, /* for certain */
	RUNS_BETWEEN,
	RUNS_LAST,
};

static __always_inline bool replace_mark(__u64 *mark, __u64 old, __u64 new)
{
	return __sync_val_compare_and_swap(mark, old, new) == old;
}

/* In a full set, the mark replaces one that is at least one unit of time old. */
static __always_inline bool add_mark(struct mark_set *set, __u64 mark)
{
	if (set_claim(set->marks, mark) < SET_WAYS)
		return true;
	for (int way = 0; way < SET_WAYS; way++) {
		__u64 old = *(volatile __u64 *)&set->marks[way];
		/* Plus 1, since another CPU's mark can be newer than this one. */
		__u64 age = ((mark >> MARK_TIME_SHIFT) - (old >> MARK_TIME_SHIFT) + 1)
				    << MARK_TIME_SHIFT >>
			    MARK_TIME_SHIFT;

		if (age > 2)
			return replace_mark(&set->marks[way], old, mark);
	}
	return false;
}

static __always_inline void count_marked_event(void)
{
	__u32 group = spare_group;
	__u64 *events = bpf_map_lookup_elem(&marked_events, &group);

	if (events)
		add(events, 1);
}

/* Returns whether this copy handles the event. Global, so that it is verified once. */
__noinline __u32 mark_event(__u64 address, __u64 copy_bit, __u32 position, __u32 is_leaving)
{
	__u64 key = (address & ((1ULL << MARK_GROUP_SHIFT) - 1) & ~MARK_COPIES) |
		    (__u64)spare_group << MARK_GROUP_SHIFT;
	__u64 mark = bpf_jiffies64() >> MARK_TIME_JIFFIES_SHIFT << MARK_TIME_SHIFT | key | copy_bit;
	__u32 index = set_index(key, MARK_SET_BITS);
	struct mark_set *set = bpf_map_lookup_elem(&marks, &index);

	if (copy_bit == BIT(0))
		count_marked_event();
	if (!set)
		return position == RUNS_LAST;
	for (int way = 0; way < SET_WAYS; way++) {
		__u64 old = *(volatile __u64 *)&set->marks[way];

		if ((old & MARK_KEY) != key)
			continue;
		if (position == RUNS_FIRST || (old & copy_bit))
			return replace_mark(&set->marks[way], old, mark) || is_leaving;
		mark |= old & MARK_COPIES;
		replace_mark(&set->marks[way], old,
			     is_leaving || (mark & MARK_COPIES) == MARK_COPIES ? 0 : mark);
		return false;
	}
	/* A copy that has no room for its mark leaves the event to the last copy. */
	return add_mark(set, mark) || is_leaving || position == RUNS_LAST;
}

/* User space adds the main programs' misses to LOST_RECURSION; this corrects that figure. */
static __always_inline bool takes_event(const void *ctx, __u32 copy, enum copy_position position)
{
	__u32 state;

	if (!spare_group)
		return !copy;
	state = spare_state;
	if (copy) {
		if (state != SPARES_ON || !mark_event(address_of(ctx), BIT(copy), position, false))
			return false;
		count_lost(LOST_RECURSION, (__u64)-1);
		return true;
	}
	if (!unlikely(state != SPARES_OFF))
		return true;
	if (mark_event(address_of(ctx), BIT(copy), position, state == SPARES_LEAVING))
		return true;
	count_lost(LOST_RECURSION, 1);
	return false;
}

#define PROGRAM_COPY(section, program, body, copy, position)             \
	SEC(section)                                                     \
	int program(unsigned long long *ctx)                             \
	{                                                                \
		return takes_event(ctx, copy, position) ? body(ctx) : 0; \
	}

/* The spares have a section of their own, after the main program's, and so are loaded after it. */
#define PROGRAM_WITH_SPARES(section, name, main_position, spare2_position, ...)               \
	static __always_inline int name##_body(unsigned long long *ctx);                      \
	PROGRAM_COPY(section, name, name##_body, 0, main_position)                            \
	PROGRAM_COPY("?" SPARE_SECTION #name, name##_spare1, name##_body, 1, RUNS_BETWEEN)    \
	PROGRAM_COPY("?" SPARE_SECTION #name, name##_spare2, name##_body, 2, spare2_position) \
	static __always_inline int BPF_PROG(name##_body, ##__VA_ARGS__)

/* Used as BPF_PROG() is. A tracepoint runs its programs in the order of their attachment. */
#define TRACEPOINT_PROGRAM(tracepoint, name, ...) \
	PROGRAM_WITH_SPARES("tp_btf/" #tracepoint, name, RUNS_FIRST, RUNS_LAST, ##__VA_ARGS__)

/* fentry and fexit run the newest first, but that is not guaranteed, so no copy is RUNS_FIRST. */
#define FUNCTION_PROGRAM(section, name, ...) \
	PROGRAM_WITH_SPARES(section, name, RUNS_LAST, RUNS_BETWEEN, ##__VA_ARGS__)
