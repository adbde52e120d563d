/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
#pragma once

#include <linux/types.h>

/* User space empties the ring ten times a second; it holds a third of a second at the top rate. */
#define SLOW_RING_BYTES (1 << 18)
#define SLOW_MAX_PER_SECOND 10000

struct slow_limits {
	__u64 over_ns;
	__u64 per_second;
	__u64 favours_slowest; /* as many again over 10 times `over_ns`, and over 100 times */
};

/* Times are CLOCK_MONOTONIC, or 0 where they are not known. */
struct slow_record {
	__u64 allocation_ns;
	__u64 issue_ns;
	__u64 reap_ns;
	__u64 end_ns;
	__u64 sector;
	__u64 cgroup;
	__u32 diskseq;
	__u32 queue;
	__u32 bytes;
	__s32 status; /* a negative errno on 5.15, a blk_status_t later */
	__u16 nvme_status;
	__u8 op;
	__u8 is_failover;
};
