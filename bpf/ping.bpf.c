// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * Times the replies to pings as they reach a raw socket, so that nobody has to wait for them.
 * SO_TIMESTAMP would do that too, but makes the kernel stamp every packet on the node.
 */
#include "vmlinux.h"

#include <bpf/bpf_helpers.h>

#include "ping.h"

#define ICMP_ECHO_REPLY 0
#define ICMPV6_ECHO_REPLY 129

char LICENSE[] SEC("license") = "Dual MIT/GPL";

const volatile __u64 secret = 0;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, PING_RING_BYTES);
} ping_replies SEC(".maps");

/* An IPv4 packet comes with its header and an IPv6 one without, so this reads from the end. */
SEC("socket")
int time_reply(struct __sk_buff *packet)
{
	const __u64 now = bpf_ktime_get_ns();
	struct ping ping;

	if (!bpf_skb_load_bytes(packet, packet->len - sizeof(ping), &ping, sizeof(ping)) &&
	    (ping.type == ICMP_ECHO_REPLY || ping.type == ICMPV6_ECHO_REPLY) &&
	    ping.secret == secret && ping.sent_ns < now) {
		struct ping_reply reply = { ping.peer, now - ping.sent_ns, ping.sequence };

		bpf_ringbuf_output(&ping_replies, &reply, sizeof(reply), BPF_RB_NO_WAKEUP);
	}
	return 0;
}
