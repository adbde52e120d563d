// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/* The filter as an XDP program. */
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

typedef struct xdp_md frame_context;

#define ACTION_PASS XDP_PASS
#define ACTION_DROP XDP_DROP

/* Off where the kernel lacks the helpers for multi-buffer frames (before 5.18). */
const volatile bool multi_buffer = true;

static __always_inline __u32 frame_length(frame_context *context)
{
	if (multi_buffer)
		return (__u32)bpf_xdp_get_buff_len(context);
	return context->data_end - context->data;
}

static __always_inline __u32 frames_in(frame_context *context)
{
	return 1;
}

static __always_inline bool load_bytes(frame_context *context, __u32 offset, void *to, __u32 size)
{
	return multi_buffer && bpf_xdp_load_bytes(context, offset, to, size) == 0;
}

static __always_inline __u32 network_offset(frame_context *context)
{
	return ETH_HLEN;
}

static __always_inline __u16 network_type(frame_context *context)
{
	return 0;
}

#include "filter_judge.bpf.h"

SEC("xdp.frags")
int nvmescope_xdp(frame_context *context)
{
	return filter_frame(context);
}
