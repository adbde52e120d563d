/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * Searches the allowlists. It keeps no state, and its cost to the verifier is the same for any
 * policy.
 */
#pragma once

#include "filter_read.bpf.h"

#define SEARCH_STEPS 16
#define RANGE_MASK (FILTER_MAX_PREFIXES - 1)
_Static_assert(FILTER_MAX_PREFIXES == 1 << SEARCH_STEPS, "a search must reach every range");

struct tables_map {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct filter_tables));
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, FILTER_SLOTS);
	__type(key, __u32);
	__array(values, struct tables_map);
} slots SEC(".maps");

static __always_inline const struct filter_tables *tables_in(__u32 slot)
{
	void *map = bpf_map_lookup_elem(&slots, &slot);
	__u32 zero = 0;

	return usually(map) ? bpf_map_lookup_elem(map, &zero) : NULL;
}

/* The rollback happens here, so that it depends on no process staying alive. */
static __always_inline const struct filter_tables *tables_in_force(void)
{
	const struct filter_tables *tables = tables_in(FILTER_SLOT_CURRENT);

	if (usually(tables) && rarely(tables->settings.expires_ns) &&
	    bpf_ktime_get_ns() >= tables->settings.expires_ns)
		return tables_in(FILTER_SLOT_FALLBACK);
	return tables;
}

/* All ones if the top bit is set. The barriers keep clang from making a branch of it. */
static __always_inline __u64 spread_top_bit(__u64 value)
{
	barrier_var(value);
	value = (__s64)value >> 63;
	barrier_var(value);
	return value;
}

/* The part of a list that can hold this address. */
static __always_inline struct filter_list narrow(const struct filter_tables *tables,
						 const struct filter_listener *listener,
						 bool is_ipv6, __u64 high, __u64 low)
{
	const struct filter_list list = is_ipv6 ? listener->ipv6 : listener->ipv4;
	const struct filter_buckets *buckets;
	const struct filter_index *index;
	__u64 at = tables->index_at, bucket;
	const __u16 *start;

	barrier_var(at); /* or the bound is tested on a copy, which older verifiers do not follow */
	if (rarely(at > sizeof(*tables) - sizeof(*index)))
		return list;
	index = (const void *)tables + at;
	barrier_var(at);
	if (rarely(!at))
		return list;
	buckets = &index->lists[listener->allowlist][is_ipv6];
	bucket = ((!is_ipv6 || buckets->has_low_keys ? low : high) - buckets->lowest_key) >>
		 buckets->shift;
	if (bucket >= buckets->count)
		return (struct filter_list){ 0 };
	start = &index->starts[(buckets->first + bucket) % FILTER_INDEX_ENTRIES];
	return (struct filter_list){ list.first + start[0], start[1] - start[0] + 1 };
}

static __always_inline bool search_ipv4(const struct filter_tables *tables,
					const struct filter_listener *listener, __u64 address)
{
	const struct filter_list list = narrow(tables, listener, false, 0, address);
	__u64 at = list.first, count = list.count;
	const struct filter_range4 *range;

	if (!count)
		return false;
	for (int step = 0; step < SEARCH_STEPS && count > 1; step++) {
		__u64 half = count / 2;

		count -= half;
		at += half;
		at -= half & spread_top_bit(address - tables->ipv4[at & RANGE_MASK].low);
	}
	range = &tables->ipv4[at & RANGE_MASK];
	return range->low <= address && address <= range->high;
}

/* In its top bit: whether a - b - carry borrows. */
static __always_inline __u64 borrow(__u64 a, __u64 b, __u64 carry)
{
	return (~a & b) | (~(a ^ b) & (a - b - carry));
}

/* All ones if the 128-bit a is below b. */
static __always_inline __u64 is_below(const __u64 *a, const __u64 *b)
{
	return spread_top_bit(borrow(a[0], b[0], borrow(a[1], b[1], 0) >> 63));
}

static __always_inline bool search_ipv6(const struct filter_tables *tables,
					const struct filter_listener *listener, __u64 high,
					__u64 low)
{
	const struct filter_list list = narrow(tables, listener, true, high, low);
	__u64 at = list.first, count = list.count;
	const __u64 address[2] = { high, low };
	const struct filter_range6 *range;

	if (!count)
		return false;
	for (int step = 0; step < SEARCH_STEPS && count > 1; step++) {
		__u64 half = count / 2;

		count -= half;
		at += half;
		at -= half & is_below(address, tables->ipv6[at & RANGE_MASK].low);
	}
	range = &tables->ipv6[at & RANGE_MASK];
	return !(is_below(address, range->low) | is_below(range->high, address));
}

/* A prefix's two ends differ in its host bits, and in no others. */
static __always_inline bool is_in_prefix(const struct filter_range6 *prefix, __u64 high, __u64 low)
{
	return !((low ^ prefix->low[1]) & ~(prefix->low[1] ^ prefix->high[1])) &&
	       !((high ^ prefix->low[0]) & ~(prefix->low[0] ^ prefix->high[0]));
}

__noinline int is_denied_for_now(const struct filter_tables *tables,
				 const struct filter_frame *frame, __u32 allowlist)
{
	const struct filter_timed_denial *denial;
	__u64 high, low;

	if (!tables || !frame)
		return false;
	high = bpf_be64_to_cpu(frame->source.halves[0]);
	low = bpf_be64_to_cpu(frame->source.halves[1]);
	denial = &tables->timed_denials[FILTER_MAX_PREFIXES / 2 - 1];
	for (__u32 i = 0; i < FILTER_MAX_TIMED_DENIALS && i < tables->settings.timed_denial_count;
	     i++, denial--)
		if (rarely(is_in_prefix(&denial->range, high, low)) &&
		    denial->allowlist == allowlist &&
		    denial->is_ipv6 == !!(frame->flags & FRAME_IPV6) &&
		    bpf_ktime_get_ns() < denial->until_ns)
			return true;
	return false;
}

static __always_inline bool admits(const struct filter_tables *tables,
				   const struct filter_listener *listener,
				   const struct filter_frame *frame)
{
	const bool is_listed =
		frame->flags & FRAME_IPV6
			? search_ipv6(tables, listener, bpf_be64_to_cpu(frame->source.halves[0]),
				      bpf_be64_to_cpu(frame->source.halves[1]))
			: search_ipv4(tables, listener, bpf_ntohl(frame->source.words[3]));

	return is_listed && !(rarely(tables->settings.timed_denial_count) &&
			      is_denied_for_now(tables, frame, listener->allowlist));
}

static __always_inline bool has_address(const struct filter_listener *listener,
					const struct filter_frame *frame)
{
	return listener->any_address ||
	       (listener->address.words[3] == frame->destination.words[3] &&
		listener->address.words[2] == frame->destination.words[2] &&
		listener->address.halves[0] == frame->destination.halves[0]);
}

/* Follows a port's listeners from `number`. Returns the one for this destination, or 0. */
__noinline int find_listener(const struct filter_tables *tables, const struct filter_frame *frame,
			     __u32 number)
{
	if (!tables || !frame)
		return 0;
	for (int i = 0; i < FILTER_MAX_LISTENERS; i++) {
		const struct filter_listener *listener = &tables->listeners[number & 0xff];

		if (!number || has_address(listener, frame))
			return (int)number;
		number = listener->next;
	}
	return 0;
}

/*
 * Whether the frame may be for this listener and its source is not allowed there. Negative after
 * the last listener.
 */
__noinline int may_reach_uninvited(const struct filter_tables *tables,
				   const struct filter_frame *frame, __u32 number)
{
	const struct filter_listener *listener;

	if (!tables || !frame || number > tables->settings.listener_count)
		return -1;
	barrier_var(number); /* or newer compilers drop the mask, which older verifiers need */
	listener = &tables->listeners[number & 0xff];
	if (frame->flags & FRAME_PORTS &&
	    (listener->port != frame->port || listener->protocol != frame->protocol))
		return false;
	if (!(frame->flags & FRAME_ROUTED) && !has_address(listener, frame))
		return false;
	return !admits(tables, listener, frame);
}

/* The port or the final address is unknown: every listener it could be for must allow the source.
 */
__noinline int judge_hidden(const struct filter_tables *tables, const struct filter_frame *frame)
{
	for (__u32 number = 1; number <= FILTER_MAX_LISTENERS; number++) {
		int uninvited = may_reach_uninvited(tables, frame, number);

		if (uninvited)
			return uninvited < 0 ? REASON_OTHER_TRAFFIC : REASON_HIDDEN_DESTINATION;
	}
	return REASON_OTHER_TRAFFIC;
}

static __always_inline enum filter_reason judge_source(const struct filter_tables *tables,
						       const struct filter_frame *frame)
{
	__u8 number;

	if (rarely((frame->flags & (FRAME_PORTS | FRAME_ROUTED)) != FRAME_PORTS))
		return judge_hidden(tables, frame);
	number = tables->ports[frame->protocol & 1][frame->port];
	if (number && rarely(!has_address(&tables->listeners[number], frame)))
		number = find_listener(tables, frame, number);
	if (!number)
		return REASON_OTHER_TRAFFIC;
	return admits(tables, &tables->listeners[number], frame) ? REASON_ALLOWED
								 : REASON_NOT_ALLOWED;
}
