// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/* The filter at tc ingress. It shares the XDP program's maps. */
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/pkt_cls.h>
#include <stdbool.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

typedef struct __sk_buff frame_context;

/* TC_ACT_OK would skip the interface's other programs. tcx uses the same numbers. */
#define ACTION_PASS TC_ACT_UNSPEC
#define ACTION_DROP TC_ACT_SHOT

static __always_inline __u32 frame_length(frame_context *context)
{
	return context->len;
}

/* GRO has merged them. */
static __always_inline __u32 frames_in(frame_context *context)
{
	const __u32 segments = context->gso_segs;

	return segments ? segments : 1;
}

static __always_inline bool load_bytes(frame_context *context, __u32 offset, void *to, __u32 size)
{
	return bpf_skb_load_bytes(context, offset, to, size) == 0;
}

/* Whether the linear area has this many bytes from the network header on. */
static __always_inline bool has_network_bytes(frame_context *context, __u32 count)
{
	__u8 byte;

	return !count ||
	       !bpf_skb_load_bytes_relative(context, count - 1, &byte, 1, BPF_HDR_START_NET);
}

/* Global, so that the verifier does not follow each outcome of the search. */
__noinline __u32 add_network_bytes(frame_context *context, __u32 count, __u32 more)
{
	return has_network_bytes(context, count + more) ? count + more : count;
}

/*
 * A frame begins with an Ethernet header, with a tunnel's outer headers, or with IP. Its bytes
 * cannot tell which, and no field does. But the linear area ends in the same place whether it is
 * measured from the frame's start or from the network header.
 */
__noinline __u32 network_offset(frame_context *context)
{
	__u64 start = context->data, end = context->data_end;
	__u32 linear = end - start, count = 0;

	if (linear >= ETH_HLEN && has_network_bytes(context, linear - ETH_HLEN) &&
	    !has_network_bytes(context, linear - ETH_HLEN + 1))
		return ETH_HLEN;
	for (__u32 more = 1 << 15; more; more >>= 1)
		count = add_network_bytes(context, count, more);
	return linear - count;
}

static __always_inline __u16 network_type(frame_context *context)
{
	return bpf_ntohs(context->protocol);
}

#include "filter_judge.bpf.h"

SEC("tc")
int nvmescope_tc(frame_context *context)
{
	return filter_frame(context);
}
