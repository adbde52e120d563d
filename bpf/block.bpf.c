// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * blk-mq requests from issue to completion: the `device` stage, and with it `queue` and `complete`.
 * These tracepoints fire for batched, polled, scheduled and passthrough requests alike.
 */
#include "request.bpf.h"
#include "submit.bpf.h"

#include <bpf/bpf_tracing.h>

/* A slot older than its request was left by an earlier holder of the tag. */
static __always_inline bool was_issued(const struct request *rq, __u64 issue_ns)
{
	return issue_ns && issue_ns >= rq->start_time_ns;
}

static __always_inline void account_untimed(const struct request *rq, bool has_slot,
					    struct histogram *histogram, enum op op, __u32 bytes)
{
	/*
	 * A flush sequence ends its write a second time, with no bytes left, and an empty flush is
	 * an empty write that is never issued. Their real commands have been counted.
	 */
	if (op == OP_WRITE && !bytes)
		return;
	if (rq->deadline)
		count_lost(has_slot ? LOST_NO_START : LOST_NO_SLOT, 1);
	else if (!bytes && (op == OP_READ || op == OP_DISCARD))
		add(&histogram->failovers, 1);
	else
		count_lost(LOST_NOT_ISSUED, 1);
}

static __always_inline void record_queue(const struct request *rq, const struct queue_place *place,
					 enum op op, __u64 issue_ns, __u32 bytes)
{
	struct histogram *histogram = find_histogram(place, STAGE_QUEUE, op);
	__u64 allocated_ns = rq->start_time_ns;

	/*
	 * Newer kernels leave an old stamp in a request that they do not account (iostats off, or
	 * passthrough). The flush request is never accounted, but always stamped.
	 */
	if (histogram && allocated_ns && (rq->part || op == OP_FLUSH))
		record_span(histogram, allocated_ns, issue_ns, bytes);
	else
		count_lost(LOST_NO_QUEUE_STAMP, 1);
}

static __always_inline void record_complete(const struct request *rq,
					    const struct queue_place *place, enum op op,
					    __u64 issue_ns, __u64 now, __u32 bytes)
{
	struct histogram *histogram = find_histogram(place, STAGE_COMPLETE, op);
	__u64 *slot = find_slot(place, SLOT_REAP, (__u32)rq->tag);
	__u64 reap_ns = slot ? *slot : 0;

	if (histogram && reap_ns >= issue_ns)
		record_span(histogram, reap_ns, now, bytes);
	else
		count_lost(LOST_NO_REAP, 1);
}

/* The request goes on, and is counted when its last part completes. SCSI does this; NVMe never. */
static __always_inline void record_part(const struct queue_place *place, enum op op, __u32 bytes)
{
#pragma unroll
	for (enum stage stage = STAGE_QUEUE; stage <= STAGE_COMPLETE; stage++) {
		struct histogram *histogram;

		if (stage == STAGE_SUBMIT || !stage_is_on(stage))
			continue;
		histogram = find_histogram(place, stage, op);
		if (histogram)
			add(&histogram->bytes, bytes);
	}
}

/* The status is an errno on 5.15 and a blk_status_t later; 0 is success in both. */
SEC("tp_btf/block_rq_complete")
int BPF_PROG(rq_complete, struct request *rq, __u32 status, __u32 bytes)
{
	struct queue_place place = { 0 };
	struct histogram *histogram;
	__u64 now, issue_ns, *slot;
	enum op op;

	if (!locate_queue(rq, &place)) {
		if (place.diskseq && !(place.disk.flags & DISK_IGNORED))
			count_stray(place.diskseq);
		return 0;
	}
	now = bpf_ktime_get_ns();
	op = op_of(rq->cmd_flags);
	histogram = find_histogram(&place, STAGE_DEVICE, op);
	if (unlikely(!histogram)) {
		count_lost(LOST_NO_SLOT, 1);
		return 0;
	}
	slot = find_slot(&place, SLOT_START, (__u32)rq->tag);
	issue_ns = slot ? *slot : 0;

	if (unlikely(bytes < rq->__data_len)) {
		if (was_issued(rq, issue_ns))
			record_part(&place, op, bytes);
		return 0;
	}
	if (slot)
		*slot = 0;
	if (unlikely(!was_issued(rq, issue_ns))) {
		account_untimed(rq, slot, histogram, op, bytes);
		return 0;
	}
	/* NVMe multipath takes the data to another path and ends the request as an empty success.
	 */
	if (unlikely(!bytes) && op != OP_FLUSH && op != OP_OTHER) {
		add(&histogram->failovers, 1);
		return 0;
	}

	if (record_span(histogram, issue_ns, now, bytes) && unlikely(status))
		add(&histogram->errors, 1);
	if (stage_is_on(STAGE_QUEUE))
		record_queue(rq, &place, op, issue_ns, bytes);
	if (stage_is_on(STAGE_COMPLETE))
		record_complete(rq, &place, op, issue_ns, now, bytes);
	return 0;
}

/* `device` times the last attempt; the earlier ones become part of `queue`. */
SEC("tp_btf/block_rq_requeue")
int BPF_PROG(rq_requeue, struct request *rq)
{
	struct queue_place place = { 0 };
	struct histogram *histogram;
	__u64 *slot;

	if (!locate_queue(rq, &place))
		return 0;
	histogram = find_histogram(&place, STAGE_DEVICE, op_of(rq->cmd_flags));
	if (histogram)
		add(&histogram->requeues, 1);
	/* Under a scheduler the tag is gone by now, and its next holder overwrites the slot. */
	slot = find_slot(&place, SLOT_START, (__u32)rq->tag);
	if (slot)
		*slot = 0;
	return 0;
}

/* Losses are counted at completion, once per request. */
SEC("tp_btf/block_rq_issue")
int BPF_PROG(rq_issue, struct request *rq)
{
	struct queue_place place = { 0 };
	__u64 *slot;

	if (!locate_queue(rq, &place))
		return 0;
	if (stage_is_on(STAGE_SUBMIT) && (place.disk.flags & DISK_NVME) &&
	    !join_call(place.disk, histogram_page(&place, STAGE_SUBMIT, op_of(rq->cmd_flags)),
		       rq->__data_len))
		count_lost(LOST_NO_SUBMIT, 1);
	slot = find_slot(&place, SLOT_START, (__u32)rq->tag);
	if (slot)
		*slot = bpf_ktime_get_ns();
	return 0;
}
