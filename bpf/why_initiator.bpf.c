// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/* `why` on an NVMe/TCP initiator: each attempt at a request, and what TCP did meanwhile. */
#include "nvme.bpf.h"
#include "tcp_socket.bpf.h"
#include "why_report.bpf.h"

#define COMMAND_BYTES 64

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1 << SENT_SET_BITS);
	__type(key, __u32);
	__type(value, struct sent_set);
} sent_commands SEC(".maps");

union why_answer answer;

struct sent_place {
	__u64 *key; /* NULL if there is no such command */
	struct sent_slot *slot;
};

static __always_inline struct sent_place place_command(__u64 request, bool may_claim)
{
	__u32 index = set_index(request, SENT_SET_BITS);
	struct sent_set *set = bpf_map_lookup_elem(&sent_commands, &index);
	__u64 way;

	if (!set)
		return (struct sent_place){ 0 };
	way = set_way(set->keys, request, may_claim);
	if (way >= SET_WAYS)
		return (struct sent_place){ 0 };
	return (struct sent_place){ &set->keys[way], &set->slots[way] };
}

static __always_inline const struct nvme_tcp_queue *queue_of(const struct request *rq)
{
	return BPF_CORE_READ(rq, mq_hctx, driver_data);
}

/* At completion the command has been overwritten, and its id has moved on. */
SEC("tp_btf/nvme_setup_cmd")
int BPF_PROG(command_prepared, struct request *typed_request, struct nvme_command *typed_command)
{
	const struct nvme_command *command = (const void *)address_of(typed_command);
	const struct request *rq = (const void *)address_of(typed_request);
	const struct nvme_tcp_queue *queue = queue_of(rq);
	const struct sock *sk = socket_of_queue(queue, BPF_CORE_READ(queue, sock));
	struct sent_slot *slot =
		sk && BPF_CORE_READ(rq, q, disk) ? place_command((__u64)rq, true).slot : NULL;

	if (!slot)
		return 0;
	slot->socket = (__u64)sk;
	slot->retransmits = TCP(sk, total_retrans);
	slot->spurious_retransmits = TCP(sk, dsack_dups);
	slot->out_of_order = TCP(sk, rcv_ooopack);
	slot->unacknowledged_ticks = ticks_in_state(sk, CHRONO_BUSY);
	slot->acknowledged_segments = TCP(sk, delivered);
	slot->identity.block = BPF_CORE_READ(command, rw.slba);
	slot->identity.stream_from = TCP(sk, bytes_acked);
	slot->identity.namespace_id = BPF_CORE_READ(command, common.nsid);
	slot->identity.id = BPF_CORE_READ(command, common.command_id);
	slot->identity.port = COMMON(sk, skc_num);
	slot->identity.opcode = BPF_CORE_READ(command, common.opcode);
	slot->start_ns = bpf_ktime_get_ns();
	return 0;
}

static __always_inline void describe_socket(struct sent_command *record,
					    const struct sent_slot *slot, const struct sock *sk)
{
	const __u32 acknowledged = TCP(sk, snd_una);
	const __u32 outstanding = distance(TCP(sk, write_seq), acknowledged);

	/* In this order, an acknowledgement that comes in between can only raise the bound. */
	record->identity.stream_to = TCP(sk, bytes_acked) + outstanding;
	record->retransmits = TCP(sk, total_retrans) - slot->retransmits;
	record->spurious_retransmits = TCP(sk, dsack_dups) - slot->spurious_retransmits;
	record->out_of_order = TCP(sk, rcv_ooopack) - slot->out_of_order;
	record->unacknowledged_ticks =
		distance(ticks_in_state(sk, CHRONO_BUSY), slot->unacknowledged_ticks);
	record->acknowledged_segments = TCP(sk, delivered) - slot->acknowledged_segments;
	record->last_rtt_us = TCP(sk, rack.rtt_us);
	record->rtt_us = TCP(sk, srtt_us) >> 3;
	record->min_rtt_us = min_rtt_us_of(sk);
}

/* Global, so that it is verified once. */
__noinline __u32 describe_command(struct sent_command *record, const struct sent_slot *slot,
				  __u64 address, __u64 now)
{
	const struct request *rq = (const struct request *)address;
	const struct nvme_tcp_queue *queue = queue_of(rq);
	const struct nvme_request *request = nvme_part(address);
	const struct sock *sk = BPF_CORE_READ(queue, sock, sk);

	if (!record || !slot)
		return 0;
	__builtin_memset(record, 0, sizeof(*record));
	record->type = RECORD_SENT_COMMAND;
	record->status = nvme_status(request);
	record->op = op_of(BPF_CORE_READ(rq, cmd_flags));
	record->is_merged = BPF_CORE_READ(rq, bio) != BPF_CORE_READ(rq, biotail);
	record->start_ns = slot->start_ns;
	record->end_ns = now;
	record->diskseq = BPF_CORE_READ(rq, q, disk, diskseq);
	record->sector = BPF_CORE_READ(rq, __sector);
	record->vector = (__u64)BPF_CORE_READ(rq, bio, bi_io_vec);
	record->bytes = BPF_CORE_READ(rq, __data_len);
	record->round_trips = 1;
	if (record->op == OP_WRITE &&
	    record->bytes + COMMAND_BYTES > BPF_CORE_READ(queue, cmnd_capsule_len))
		record->round_trips = 2;
	record->identity = slot->identity;
	record->identity.stream_to = 0;
	record->identity.controller_id = BPF_CORE_READ(request, ctrl, cntlid);
	record->identity.queue = (__u16)(BPF_CORE_READ(rq, mq_hctx, queue_num) + 1);
	if ((__u64)sk == slot->socket)
		describe_socket(record, slot, sk);
	return 0;
}

static __always_inline void report_command(const struct sent_slot *slot, __u64 address, __u64 now)
{
	const __u32 disk = (__u32)BPF_CORE_READ((const struct request *)address, q, disk, diskseq);
	struct sent_command *record = NULL;

	if (is_within_limit(LIMIT_SENT_COMMANDS, disk, now))
		record = bpf_ringbuf_reserve(&why_records, sizeof(*record), 0);
	if (!record)
		return;
	describe_command(record, slot, address, now);
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
}

/* It also comes for an attempt that fails over to another path, which block_rq_complete hides. */
SEC("tp_btf/nvme_complete_rq")
int BPF_PROG(command_ended, struct request *rq)
{
	const struct sent_place place = place_command(address_of(rq), false);
	__u64 now;

	if (!place.key)
		return 0;
	now = bpf_ktime_get_ns();
	if (unlikely(now > place.slot->start_ns + settings.floor_ns))
		report_command(place.slot, address_of(rq), now);
	set_release(place.key);
	return 0;
}

/* For a command that has not ended. */
SEC("raw_tp")
int answer_sent_command(struct why_request *request)
{
	const __u64 address = request->address;
	const struct sent_place place = place_command(address, false);

	if (!place.key || BPF_CORE_READ((const struct request *)address, state) == MQ_RQ_IDLE)
		return false;
	describe_command(&answer.sent, place.slot, address, bpf_ktime_get_ns());
	return true;
}
