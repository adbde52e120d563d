/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* The allowed sources: when each was last seen, its new connections, and those that soon end. */
#pragma once

#include "filter_handshake.bpf.h"

#define NOTED_BITS 12
#define YOUNG_CONNECTIONS 8192
#define YOUNG_NS (3 * NS_PER_S)
#define DIGEST_BYTES 8

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, FILTER_PEERS);
	__type(key, union filter_address);
	__type(value, struct filter_peer);
} peers SEC(".maps");

/*
 * The epoch in which a source with this hash was last noted. That bounds the lookups in `peers`,
 * however many sources there are. Two that share a hash do so for one epoch only.
 */
__u32 noted[1 << NOTED_BITS];

struct young_connection {
	__u64 opened_ns;
	__u32 fingerprint, first_sequence;
};

/* Recent SYNs, by a hash. One that is overwritten only makes a refusal go uncounted. */
static struct young_connection young[YOUNG_CONNECTIONS];

static __always_inline struct filter_peer *find_peer(const struct filter_frame *frame)
{
	union filter_address source = frame->source; /* on 6.1 a key cannot be in an argument */
	struct filter_peer *peer = bpf_map_lookup_elem(&peers, &source), first = { 0 };

	if (peer)
		return peer;
	bpf_map_update_elem(&peers, &source, &first, BPF_NOEXIST);
	return bpf_map_lookup_elem(&peers, &source);
}

/* CPUs that race here let a few more connections through, and never fewer. */
static __always_inline bool is_over_limit(const struct filter_limit *limit,
					  struct filter_peer *peer, __u64 now)
{
	const __u64 free_ns = peer->free_ns > now ? peer->free_ns : now;

	/* An earlier, lower limit can have left more than this one allows. Another CPU's `now` can
	 * be a little later. */
	if (free_ns - now > limit->burst_ns + limit->interval_ns + NS_PER_S)
		peer->free_ns = now + limit->interval_ns;
	else if (free_ns - now > limit->burst_ns)
		return true;
	else
		peer->free_ns = free_ns + limit->interval_ns;
	return false;
}

/* Not atomic: CPUs that race here count a little less. */
static __always_inline void count_in_second(struct filter_peer *peer, __u64 now)
{
	if (now > peer->second_ns + NS_PER_S) {
		peer->second_ns = now;
		peer->second_syns = 0;
	}
	if (++peer->second_syns >= peer->busiest_syns ||
	    now > peer->busiest_ns + FILTER_LATELY_NS) {
		peer->busiest_ns = peer->second_ns;
		peer->busiest_syns = peer->second_syns;
	}
}

static __always_inline __u32 epoch_mark(void)
{
	return (__u32)current_epoch() + 1;
}

static __always_inline __u32 *mark_of(const struct filter_frame *frame, __u32 epoch)
{
	return &noted[mix(mix(epoch, frame->source.halves[0]), frame->source.halves[1]) >>
		      (64 - NOTED_BITS)];
}

static __always_inline bool is_syn(const struct filter_frame *frame)
{
	return (frame->flags & FRAME_SEGMENT) && opens_connection(frame);
}

static __always_inline bool needs_noting(const struct filter_frame *frame)
{
	const __u32 epoch = epoch_mark();

	return is_syn(frame) || *mark_of(frame, epoch) != epoch;
}

/* Returns whether the frame is a SYN over its source's limit. */
__noinline int note_peer(const struct filter_tables *tables, const struct filter_frame *frame)
{
	const __u32 epoch = epoch_mark();
	struct filter_peer *peer;
	__u64 now;

	if (!tables || !frame)
		return false;
	peer = find_peer(frame);
	if (!peer)
		return false;
	*mark_of(frame, epoch) = epoch;
	now = bpf_ktime_get_ns();
	peer->seen_ns = now;
	if (!is_syn(frame))
		return false;
	__sync_fetch_and_add(&peer->syns, 1);
	count_in_second(peer, now);
	if (!tables->limit.interval_ns || !is_over_limit(&tables->limit, peer, now))
		return false;
	__sync_fetch_and_add(&peer->syns_over_limit, 1);
	return true;
}

/*
 * The target's answers are not seen here, but a host whose Connect is refused closes the connection
 * at once. A host that disconnects just after it connected closes its unused I/O queues in the same
 * way. Its admin queue follows, has sent more, and takes the count back.
 */
static __always_inline void note_end(const struct filter_frame *frame,
				     const struct young_connection *connection, __u64 now)
{
	const __u32 sent = frame->sequence + frame->payload_length - connection->first_sequence;
	struct filter_peer *peer = sent >= FILTER_CONNECT_BYTES ? find_peer(frame) : NULL;

	if (!peer)
		return;
	/* It was a queue, and so no part of a storm. */
	if (connection->opened_ns - peer->busiest_ns <= NS_PER_S && peer->busiest_syns)
		peer->busiest_syns--;
	if (connection->opened_ns - peer->second_ns <= NS_PER_S && peer->second_syns)
		peer->second_syns--;
	if (sent > FILTER_CONNECT_BYTES + DIGEST_BYTES) {
		if (now < peer->refusal_ns + NS_PER_S)
			peer->refusals = 0;
	} else if (now < connection->opened_ns + YOUNG_NS) {
		peer->refusals = now > peer->refusal_ns + FILTER_LATELY_NS ? 1 : peer->refusals + 1;
		peer->refusal_ns = now;
	}
}

/* For a segment with SYN, FIN or RST. */
__noinline int note_connection(const struct filter_frame *frame)
{
	struct young_connection *connection;
	__u64 now = bpf_ktime_get_ns();
	__u32 own;

	if (!frame)
		return 0;
	own = fingerprint(frame);
	connection = &young[(own >> 1) % YOUNG_CONNECTIONS];
	if (opens_connection(frame)) {
		*connection = (struct young_connection){ now, own, frame->sequence + 1 };
	} else if (connection->fingerprint == own) {
		connection->fingerprint = 0;
		note_end(frame, connection, now);
	}
	return 0;
}
