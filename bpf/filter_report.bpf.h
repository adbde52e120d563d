/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* Sends refused frames to `filter watch`, at a limited rate. */
#pragma once

#include "filter_budget.bpf.h"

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

/* Gives a frame without an Ethernet header a blank one, so that one capture can hold both. */
__noinline int read_as_ethernet(frame_context *context, __u32 offset, __u32 network_at)
{
	if (network_at == ETH_HLEN || offset >= ETH_HLEN)
		return read_byte(context, offset - ETH_HLEN + network_at);
	return offset < 2 * ETH_ALEN ? 0
				     : network_type(context) >> 8 * (ETH_HLEN - 1 - offset) & 0xff;
}

/* NULL unless somebody watches, or was killed while watching. */
static __always_inline const struct filter_watch *find_lease(void)
{
	__u32 zero = 0;
	const struct filter_watch *lease = bpf_map_lookup_elem(&watch, &zero);

	return lease && lease->until_ns ? lease : NULL;
}

__noinline int report_refusal(frame_context *context, const struct filter_frame *frame,
			      __u32 reason, __u32 verdict)
{
	const struct filter_watch *lease = find_lease();
	struct filter_event *event;
	__u32 network_at;

	if (!frame || !lease || bpf_ktime_get_coarse_ns() > lease->until_ns ||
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
