/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * Follows PDU boundaries from the start of a connection, and counts PDUs. It does not affect the
 * verdict. PDUs have no marker to resynchronise on, so after one missed boundary the connection is
 * no longer followed.
 */
#pragma once

#include "filter_handshake.bpf.h"
#include "filter_rows.bpf.h"

#define PDU_ICREQ 0x00
#define PDU_TERMINATE 0x02
#define PDU_COMMAND 0x04
#define PDU_DATA 0x06
#define PDU_KICKSTART 0x0a

/* Offsets in a PDU */
#define AT_TYPE 0
#define AT_HEADER_LENGTH 2
#define AT_DATA_OFFSET 3
#define AT_LENGTH 4
#define AT_OPCODE 8
#define AT_FABRICS_TYPE 12
#define AT_QUEUE_ID 50

#define OPCODE_FABRICS 0x7f
#define FABRICS_CONNECT 0x01
#define CONNECT_DATA_SIZE 1024
#define CONNECT_HOST_NQN 512

#define MAX_PDU_LENGTH (1U << 30)
/* A merged frame of 64 KiB holds 910 commands. */
#define MAX_STEPS 1024
#define HOST_RENEWAL_NS (FILTER_DEPARTED_NS / 10)

enum phase {
	PHASE_HEADER,
	PHASE_CONNECT, /* the rest of a Connect command's header */
	PHASE_NQN,
	PHASE_STOPPED,
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, FILTER_FLOWS);
	__type(key, struct filter_flow_key);
	__type(value, struct filter_flow);
} flows SEC(".maps");

static __always_inline void count_one(__u64 *counter)
{
	__sync_fetch_and_add(counter, 1);
}

static __always_inline void stop_following(struct filter_flow *flow, __u64 *counter)
{
	if (flow->phase != PHASE_STOPPED)
		count_one(counter);
	if (flow->phase == PHASE_NQN)
		flow->host.nqn[0] = 0; /* the NQN is incomplete */
	flow->phase = PHASE_STOPPED;
}

static __always_inline void go_to(struct filter_flow *flow, enum phase phase, __u32 cursor)
{
	if (phase == PHASE_HEADER)
		flow->pdu_start = cursor;
	flow->phase = phase;
	flow->cursor = cursor;
	flow->have = 0;
}

/* Returns 0 for a PDU type that no host sends. */
static __always_inline __u32 header_length_of(__u8 type)
{
	switch (type) {
	case PDU_ICREQ:
		return FILTER_ICREQ_BYTES;
	case PDU_COMMAND:
		return 72;
	case PDU_TERMINATE:
	case PDU_DATA:
		return 24;
	case PDU_KICKSTART:
		return 12;
	default:
		return 0;
	}
}

static __always_inline void take_header(struct filter_flow *flow, struct filter_initiator *counts)
{
	const __u8 *header = flow->header;
	__u32 length = *(const __u32 *)&header[AT_LENGTH];
	__u8 type = header[AT_TYPE], opcode = header[AT_OPCODE];
	__u32 expected = header_length_of(type);
	__u64 slot = type;
	bool is_first = flow->pdu_start == flow->first_sequence && !flow->pdu_end;

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	length = __builtin_bswap32(length);
#endif
	if (is_first && type == TLS_HANDSHAKE && header[1] == TLS_MAJOR_VERSION) {
		stop_following(flow, &counts->tls_connections);
		return;
	}
	if (!expected || header[AT_HEADER_LENGTH] != expected || length < expected ||
	    length <= AT_FABRICS_TYPE || length > MAX_PDU_LENGTH) {
		stop_following(flow, &counts->lost_step);
		return;
	}
	flow->pdu_end = flow->pdu_start + length;
	barrier_var(slot); /* or the compiler drops the bound, which the verifier needs */
	if (slot < FILTER_PDU_TYPES)
		count_one(&counts->pdus[slot]);
	if (type == PDU_COMMAND && opcode == OPCODE_FABRICS &&
	    header[AT_FABRICS_TYPE] == FABRICS_CONNECT) {
		flow->phase = PHASE_CONNECT;
		return;
	}
	if (type == PDU_COMMAND)
		count_one(&counts->commands[flow->queue_kind & 1][opcode]);
	go_to(flow, PHASE_HEADER, flow->pdu_end);
}

/* An opcode means one thing on queue 0 and another on the rest. */
static __always_inline void take_connect(struct filter_flow *flow, struct filter_initiator *counts)
{
	const __u8 *header = flow->header;
	__u32 data = header[AT_DATA_OFFSET];

	flow->queue_kind =
		header[AT_QUEUE_ID] | header[AT_QUEUE_ID + 1] ? QUEUE_KIND_IO : QUEUE_KIND_ADMIN;
	count_one(&counts->commands[flow->queue_kind & 1][OPCODE_FABRICS]);
	if (data && flow->pdu_end - flow->pdu_start >= data + CONNECT_DATA_SIZE) {
		flow->has_new_nqn = false;
		__builtin_memset(flow->host.nqn, 0, sizeof(flow->host.nqn));
		go_to(flow, PHASE_NQN, flow->pdu_start + data + CONNECT_HOST_NQN);
	} else {
		go_to(flow, PHASE_HEADER, flow->pdu_end);
	}
}

static __always_inline void take_nqn(struct filter_flow *flow)
{
	flow->has_new_nqn = true;
	go_to(flow, PHASE_HEADER, flow->pdu_end);
}

/*
 * Separate from take_nqn(), because on 6.1 a map's key cannot be in a global function's argument.
 */
static __always_inline void record_host(struct filter_flow *flow, struct filter_counters *counters,
					__s64 now)
{
	bool is_due = flow->phase != PHASE_NQN && flow->host.nqn[0] &&
		      now - flow->host_seen_ns >= HOST_RENEWAL_NS;

	if (!flow->has_new_nqn && !is_due)
		return;
	if (!renew_host(&flow->host, now) && flow->has_new_nqn)
		add_on_cpu(&counters->accounting_overflows, 1);
	flow->has_new_nqn = false;
	flow->host_seen_ns = now;
}

/*
 * Stores the byte at the cursor. Returns 1 if the phase needs another byte, 0 if it is complete, or
 * -1 if the byte is not in this frame.
 */
__noinline int gather_byte(frame_context *context, const struct filter_frame *frame,
			   struct filter_flow *flow)
{
	__u64 have, at;
	int byte;

	if (!frame || !flow)
		return -1;
	at = (__u32)(flow->cursor - frame->sequence);
	byte = at < frame->payload_length ? read_byte(context, frame->payload_offset + at) : -1;
	if (byte < 0)
		return -1;
	flow->cursor++;
	have = flow->have++;
	barrier_var(have);
	if (flow->phase != PHASE_NQN) {
		if (have >= FILTER_HEADER_SIZE)
			return 0;
		flow->header[have] = byte;
		return have < (flow->phase == PHASE_HEADER ? AT_FABRICS_TYPE : AT_QUEUE_ID + 1);
	}
	if (have >= FILTER_NQN_SIZE - 1)
		return 0;
	flow->host.nqn[have] = (char)byte;
	return byte != 0;
}

/* Returns whether all that the phase wants was in this frame. */
__noinline int gather(frame_context *context, const struct filter_frame *frame,
		      struct filter_flow *flow)
{
	for (int i = 0; i < FILTER_NQN_SIZE; i++) {
		int more = gather_byte(context, frame, flow);

		if (more <= 0)
			return more == 0;
	}
	return false;
}

/* Returns whether this frame may hold more. */
__noinline int account_step(frame_context *context, const struct filter_frame *frame,
			    struct filter_flow *flow, struct filter_initiator *counts)
{
	if (!flow || !counts || !gather(context, frame, flow))
		return false;
	if (flow->phase == PHASE_HEADER)
		take_header(flow, counts);
	else if (flow->phase == PHASE_CONNECT)
		take_connect(flow, counts);
	else if (flow->phase == PHASE_NQN)
		take_nqn(flow);
	return flow->phase != PHASE_STOPPED;
}

__noinline int account_payload(frame_context *context, const struct filter_frame *frame,
			       struct filter_flow *flow, struct filter_initiator *counts)
{
	if (!frame || !flow || !counts)
		return 0;
	/* A round-robin bond can bring one connection to two CPUs at once. */
	if (__sync_lock_test_and_set(&flow->busy, 1)) {
		stop_following(flow, &counts->lost_step);
		return 0;
	}
	for (int i = 0; i < MAX_STEPS; i++)
		if (!account_step(context, frame, flow, counts))
			break;
	/* A byte that we need has gone by unread. A gap within a PDU's data does no harm. */
	if ((__s32)(flow->cursor - frame->sequence - frame->payload_length) < 0)
		stop_following(flow, &counts->lost_step);
	flow->busy = 0;
	return 0;
}

__noinline int account(frame_context *context, struct filter_frame *frame,
		       struct filter_counters *counters)
{
	struct filter_flow_key key = { 0 };
	struct filter_initiator *counts;
	struct filter_flow *flow;
	__s64 now;

	if (!frame || !counters)
		return 0;
	if (!frame->payload_length && !(frame->tcp_flags & (TCP_SYN | TCP_RST)))
		return 0;
	key.source = frame->source;
	key.destination = frame->destination;
	key.source_port = frame->source_port;
	key.port = frame->port;
	if (frame->tcp_flags & TCP_RST) {
		bpf_map_delete_elem(&flows, &key);
		return 0;
	}
	now = (__s64)bpf_ktime_get_coarse_ns();
	counts = find_initiator(&key.source, counters, now);
	if (!counts)
		return 0;
	flow = bpf_map_lookup_elem(&flows, &key);
	if (opens_connection(frame)) {
		frame->sequence++; /* skip the SYN, to the first byte of data */
		if (!flow || flow->first_sequence != frame->sequence) {
			count_one(&counts->connections);
			bpf_map_update_elem(&flows, &key, &blank, BPF_ANY);
			flow = bpf_map_lookup_elem(&flows, &key);
			if (flow) {
				flow->host.address = key.source;
				flow->first_sequence = frame->sequence;
				go_to(flow, PHASE_HEADER, frame->sequence);
			}
		}
	}
	if (!frame->payload_length)
		return 0;
	if (flow && flow->phase != PHASE_STOPPED)
		account_payload(context, frame, flow, counts);
	if (flow)
		record_host(flow, counters, now);
	if (!flow || flow->phase == PHASE_STOPPED)
		count_one(&counts->unfollowed_frames);
	return 0;
}
