/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * The first bytes of a connection, found by the sequence number of its SYN. No other bytes are
 * ever judged: a segment may begin anywhere in a PDU, and disk data can look like anything.
 */
#pragma once

#include "filter_recent.bpf.h"

#define TCP_FIN 0x01
#define TCP_SYN 0x02
#define TCP_RST 0x04
#define TCP_ACK 0x10

/*
 * A segment further than this from the first byte ends the wait. Sequence numbers wrap within a
 * second at 50 Gb/s, and a wait that outlasted that would take disk data for the first bytes.
 */
#define HANDSHAKE_REACH 65536U

#define TLS_HANDSHAKE 0x16
#define TLS_MAJOR_VERSION 3

/*
 * One word for each connection that has sent its SYN but no data: 32 bits of a hash of its
 * addresses and ports, then its first sequence number. A word changes atomically, and an
 * established connection costs one load.
 */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, FILTER_HANDSHAKES);
	__type(key, __u32);
	__type(value, __u64);
} handshakes SEC(".maps");

static __always_inline bool opens_connection(const struct filter_frame *frame)
{
	return (frame->tcp_flags & (TCP_SYN | TCP_ACK | TCP_RST)) == TCP_SYN;
}

static __always_inline __u64 mix(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

/* Never 0, which marks a free word. */
static __always_inline __u32 fingerprint(const struct filter_frame *frame)
{
	__u64 hash = mix(0, (__u32)frame->source_port << 16 | frame->port);

	hash = mix(mix(hash, frame->source.halves[0]), frame->source.halves[1]);
	return mix(mix(hash, frame->destination.halves[0]), frame->destination.halves[1]) | 1;
}

/* Compares the bytes that are there. Flags, pdo and the version are the target's business. */
static __always_inline enum filter_handshake classify(frame_context *context,
						      const struct filter_frame *frame)
{
	const __u64 icreq = (__u64)FILTER_ICREQ_BYTES << 16 | (__u64)FILTER_ICREQ_BYTES << 32;
	const __u64 tls = TLS_HANDSHAKE | TLS_MAJOR_VERSION << 8;
	__u64 bytes = 0, present = 0;

	for (__u32 i = 0; i < 8 && i < frame->payload_length; i++) {
		int byte = read_byte(context, frame->payload_offset + i);

		if (byte < 0)
			return HANDSHAKE_UNCHECKED;
		bytes |= (__u64)byte << 8 * i;
		present |= 0xffULL << 8 * i;
	}
	if (!((bytes ^ icreq) & present & 0xffffffff00ff00ffULL))
		return HANDSHAKE_ICREQ;
	return (bytes ^ tls) & present & 0xffff ? HANDSHAKE_BAD : HANDSHAKE_TLS;
}

/* Returns whether these are first bytes, and bad ones. */
__noinline int follow_handshake(frame_context *context, const struct filter_frame *frame,
				__u64 *word, struct filter_counters *counters, int will_drop)
{
	enum filter_handshake outcome = HANDSHAKE_UNCHECKED;
	__u64 waiting, own;
	__u32 distance;

	if (!frame || !word || !counters)
		return false;
	waiting = *(volatile __u64 *)word;
	own = fingerprint(frame);
	if (opens_connection(frame)) {
		own = own << 32 | (__u32)(frame->sequence + 1);
		if (waiting == own)
			return false;
		add_on_cpu(&counters->handshakes[HANDSHAKE_SYN], 1);
		add_on_cpu(&counters->handshakes[HANDSHAKE_UNCHECKED], waiting != 0);
		*word = own;
		return false;
	}
	if (waiting >> 32 != own || frame->tcp_flags & TCP_SYN)
		return false;

	distance = frame->sequence - (__u32)waiting;
	if (!(frame->tcp_flags & TCP_RST) && distance + HANDSHAKE_REACH <= 2 * HANDSHAKE_REACH) {
		if (distance || (!frame->payload_length && !(frame->tcp_flags & TCP_FIN)))
			return false;
		if (frame->payload_length)
			outcome = classify(context, frame);
	}
	add_on_cpu(&counters->handshakes[outcome], 1);
	/* Checksums are not verified yet: a corrupt frame must not condemn its retransmission. */
	if (outcome != HANDSHAKE_BAD || !will_drop)
		*word = 0;
	return outcome == HANDSHAKE_BAD;
}

static __always_inline __u64 *handshake_word(const struct filter_frame *frame)
{
	/* The source port is added last, so that one host's queues never share a word. */
	__u32 index = ((hash_peers(frame) >> 16) + frame->source_port) % FILTER_HANDSHAKES;

	return bpf_map_lookup_elem(&handshakes, &index);
}

/* Neither the beginning of a connection nor its end. */
static __always_inline bool is_past_handshake(const struct filter_frame *frame)
{
	const __u64 *word;

	if (rarely(frame->tcp_flags & (TCP_SYN | TCP_FIN | TCP_RST)))
		return false;
	word = handshake_word(frame);
	return usually(word) && usually(!*word);
}
