// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/* The least that XDP on an interface costs. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

SEC("xdp")
int only_returns(struct xdp_md *context)
{
	return XDP_PASS;
}
