/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * The counts of each refused source. Its row is shared, and a flood from one host can reach every
 * CPU. So a CPU counts only one frame a period in the row, which keeps the row from being evicted,
 * and the others in a slot of its own. Once an epoch it empties its slots, for other sources to
 * use. A source that finds no free slot is counted in its row.
 */
#pragma once

#include "filter_budget.bpf.h"
#include "filter_handshake.bpf.h"

#define NEW_SOURCES_PER_SECOND 1000

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, FILTER_SOURCES);
	__type(key, union filter_address);
	__type(value, struct filter_tally);
} sources SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct filter_cpu_sources);
} cpu_sources SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct filter_source_moves);
} source_moves SEC(".maps");

/* 64 ms at 1,000 Hz and 640 ms at 100 Hz. Never 0. */
static __always_inline __u64 current_period(void)
{
	return (bpf_jiffies64() >> 6) + 1;
}

static __always_inline struct filter_cpu_sources *own_sources(void)
{
	__u32 zero = 0;

	return is_preemptible ? NULL : bpf_map_lookup_elem(&cpu_sources, &zero);
}

/* The source's slot, or else a free one, or NULL. Slots are freed only all at once. */
static __always_inline struct filter_source_slot *find_slot(struct filter_cpu_sources *own,
							    const union filter_address *source)
{
	const __u64 hash = mix(mix(0, source->halves[0]), source->halves[1]);
	struct filter_source_slot *slot = &own->slots[hash >> (64 - FILTER_SOURCE_SLOT_BITS)];

#pragma unroll
	for (int i = 0; i < FILTER_SOURCE_PROBES; i++, slot++)
		if ((slot->address.halves[1] == source->halves[1] &&
		     slot->address.halves[0] == source->halves[0]) ||
		    !slot->period)
			return slot;
	return NULL;
}

/* Returns false if the source has no row. */
static __always_inline bool add_to_row(union filter_address source, struct filter_tally tally)
{
	struct filter_tally *row = bpf_map_lookup_elem(&sources, &source);

	if (!row)
		return false;
	__sync_fetch_and_add(&row->frames, tally.frames);
	__sync_fetch_and_add(&row->bytes, tally.bytes);
	return true;
}

/* If the row has been evicted, the slot's counts go as the row's did. The totals keep them. */
__noinline int empty_slot(struct filter_source_slot *slot)
{
	if (!slot)
		return 0;
	if (slot->tally.frames)
		add_to_row(slot->address, slot->tally);
	*slot = (struct filter_source_slot){ 0 };
	return 0;
}

/* Only an atomic add whose result is used also orders the accesses around it. */
static __always_inline void count_in_order(__u64 *counter)
{
	__u64 before = __sync_fetch_and_add(counter, 1);

	barrier_var(before);
}

static __always_inline void empty_slots(struct filter_cpu_sources *own)
{
	__u32 zero = 0;
	struct filter_source_moves *moves = bpf_map_lookup_elem(&source_moves, &zero);

	if (!moves)
		return;
	count_in_order(&moves->begun);
	for (__u32 i = 0; i < sizeof(own->slots) / sizeof(own->slots[0]); i++)
		if (own->slots[i].period)
			empty_slot(&own->slots[i]);
	count_in_order(&moves->ended);
}

/* A source gets a slot only once it has a row, so forged addresses that never repeat take none. */
__noinline int count_in_row(const struct filter_frame *frame, __u32 frames,
			    struct filter_cpu_sources *own)
{
	struct filter_source_slot *slot;
	union filter_address source; /* on 6.1 a key cannot be in an argument */
	struct filter_tally tally;

	if (!frame)
		return 0;
	source = frame->source;
	tally = (struct filter_tally){ frames, frame->length };
	if (!add_to_row(source, tally)) {
		if (spend(BUDGET_SOURCES, NEW_SOURCES_PER_SECOND))
			bpf_map_update_elem(&sources, &source, &tally, BPF_NOEXIST);
		return 0;
	}
	if (!own)
		return 0;
	if (rarely(own->epoch != current_epoch())) {
		own->epoch = current_epoch();
		empty_slots(own);
	}
	slot = find_slot(own, &source);
	if (slot) {
		slot->address = source;
		slot->period = current_period();
	}
	return 0;
}

static __always_inline void count_source(const struct filter_frame *frame, __u32 frames)
{
	struct filter_cpu_sources *own = own_sources();
	struct filter_source_slot *slot = own ? find_slot(own, &frame->source) : NULL;

	if (usually(slot && slot->period == current_period())) {
		slot->tally.frames += frames;
		slot->tally.bytes += frame->length;
	} else {
		count_in_row(frame, frames, own);
	}
}
