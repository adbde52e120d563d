/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * Each CPU's cache of the peers that it has allowed. A node has few initiators, and their frames
 * then cost the same however the prefixes lie and however many denials have a time. Refused sources
 * never cause a write. New tables have a new serial, so a swap makes every entry stale at once.
 * So does a new epoch, which sends a frame of each peer down the slow path to be noted.
 */
#pragma once

#include "filter_cpu.bpf.h"

/* Only the high bits of the hash are well mixed. */
static __always_inline __u32 hash_peers(const struct filter_frame *frame)
{
	return (bpf_ntohl(frame->source.words[3] ^ frame->source.words[1]) +
		frame->destination.words[3] * 31 + ((__u32)frame->port << 16)) *
	       0x9e3779b1U;
}

static __always_inline struct filter_recent *recent_entry(struct filter_cpu *cpu,
							  const struct filter_frame *frame)
{
	_Static_assert(FILTER_RECENT_PEERS == 1 << 9, "the index has 9 bits");
	return &cpu->recent[hash_peers(frame) >> (32 - 9)];
}

/* 16 s at 1,000 Hz and 164 s at 100 Hz. The kernel inlines this helper. */
static __always_inline __u64 current_epoch(void)
{
	return bpf_jiffies64() >> 14;
}

/* Serials are nanoseconds, and 47 bits of them are kept. */
static __always_inline __u64 current_generation(const struct filter_tables *tables)
{
	return (tables->settings.serial + current_epoch()) << 17;
}

/* Never 0, as no listener has port 0. */
static __always_inline __u64 recent_stamp(__u64 generation, const struct filter_frame *frame,
					  bool is_ipv6)
{
	return generation | (is_ipv6 ? 1U << 16 : 0) | frame->port;
}

static __always_inline void remember_allowed(const struct filter_tables *tables,
					     struct filter_cpu *cpu,
					     const struct filter_frame *frame)
{
	/* A preempted write could mix two entries, and allow a peer on another listener's port. */
	if (is_preemptible)
		return;
	*recent_entry(cpu, frame) =
		(struct filter_recent){ recent_stamp(current_generation(tables), frame,
						     frame->flags & FRAME_IPV6),
					frame->source, frame->destination };
}

static __always_inline bool was_allowed(__u64 generation, struct filter_cpu *cpu,
					const struct filter_frame *frame, bool is_ipv6)
{
	const struct filter_recent *recent = recent_entry(cpu, frame);
	__u64 differs;

	if (is_preemptible || rarely(recent->stamp != recent_stamp(generation, frame, is_ipv6)))
		return false;
	if (is_ipv6)
		differs = (recent->source.halves[0] ^ frame->source.halves[0]) |
			  (recent->source.halves[1] ^ frame->source.halves[1]) |
			  (recent->destination.halves[0] ^ frame->destination.halves[0]) |
			  (recent->destination.halves[1] ^ frame->destination.halves[1]);
	else
		differs = (recent->source.words[3] ^ frame->source.words[3]) |
			  (recent->destination.words[3] ^ frame->destination.words[3]);
	return usually(!differs);
}
