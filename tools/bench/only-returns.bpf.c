// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/* An empty program, to measure the minimum cost of XDP on an interface. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

SEC("xdp")
int only_returns(struct xdp_md *context)
{
	return XDP_PASS;
}
