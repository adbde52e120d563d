/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* What is kept of a refused frame. A flood must not turn into a write for each of its frames. */
#pragma once

#include "filter_read.bpf.h"

#define NEW_SOURCES_PER_SECOND 1000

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

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, FILTER_SOURCES);
	__type(key, union filter_address);
	__type(value, struct filter_tally);
} sources SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct filter_watch);
} watch SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 20);
} events SEC(".maps");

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

static __always_inline void count_source(const struct filter_frame *frame, __u32 frames)
{
	union filter_address source = frame->source; /* on 6.1 a key cannot be in an argument */
	struct filter_tally *tally = bpf_map_lookup_elem(&sources, &source);
	struct filter_tally first = { frames, frame->length };

	if (tally) {
		__sync_fetch_and_add(&tally->frames, frames);
		__sync_fetch_and_add(&tally->bytes, frame->length);
	} else if (spend(BUDGET_SOURCES, NEW_SOURCES_PER_SECOND)) {
		bpf_map_update_elem(&sources, &source, &first, BPF_NOEXIST);
	}
}

/* Gives a frame without an Ethernet header a blank one, so that one capture can hold both. */
__noinline int read_as_ethernet(frame_context *context, __u32 offset, __u32 network_at)
{
	if (network_at == ETH_HLEN || offset >= ETH_HLEN)
		return read_byte(context, offset - ETH_HLEN + network_at);
	return offset < 2 * ETH_ALEN ? 0
				     : network_type(context) >> 8 * (ETH_HLEN - 1 - offset) & 0xff;
}

__noinline int report_refusal(frame_context *context, const struct filter_frame *frame,
			      __u32 reason, __u32 verdict)
{
	__u32 zero = 0;
	const struct filter_watch *lease = bpf_map_lookup_elem(&watch, &zero);
	struct filter_event *event;
	__u32 network_at;

	if (!frame)
		return 0;
	if (frame->flags & FRAME_ADDRESSES)
		count_source(frame, frames_in(context));
	if (!lease || !lease->until_ns || bpf_ktime_get_coarse_ns() > lease->until_ns ||
	    !spend(BUDGET_EVENTS, lease->per_second))
		return 0;
	event = bpf_ringbuf_reserve(&events, sizeof(*event), 0);
	if (!event)
		return 0;
	event->time_ns = bpf_ktime_get_ns();
	network_at = network_offset(context);
	event->frame = *frame;
	event->frame.length += ETH_HLEN - network_at;
	event->ifindex = context->ingress_ifindex;
	event->reason = reason;
	event->verdict = verdict;
	event->captured = 0;
	for (__u32 i = 0; i < FILTER_SNAP_LENGTH; i++) {
		int byte = read_as_ethernet(context, i, network_at);

		if (byte < 0)
			break;
		event->bytes[i] = byte;
		event->captured = i + 1;
	}
	/* The watcher polls, which spares the receive path a wake-up. */
	bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
	return 0;
}
