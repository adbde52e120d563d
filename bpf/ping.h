/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
#pragma once

#include <linux/types.h>

#define PING_RING_BYTES (1 << 16)

/* An ICMP or ICMPv6 echo request. The peer sends all but the first four bytes back unchanged. */
struct ping {
	__u8 type, code;
	__u16 checksum;
	__u16 identifier, sequence;
	__u64 secret;  /* tells this process's pings from any others */
	__u64 sent_ns; /* by the clock of bpf_ktime_get_ns() */
	__u64 peer;    /* the sender's number for it */
};

struct ping_reply {
	__u64 peer, round_trip_ns;
	__u64 sequence; /* as in the ping */
};
