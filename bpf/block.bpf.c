// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * blk-mq requests from issue to completion: the `device` stage, and with it `queue` and `complete`.
 * These tracepoints fire for batched, polled, scheduled and passthrough requests alike.
 */
#include "request.bpf.h"
#include "spares.bpf.h"
#include "submit.bpf.h"

static __always_inline void count_failover(const struct queue_place *place, enum op op)
{
	struct live_histogram *histogram = find_histogram(place, STAGE_DEVICE, op);

	if (histogram)
		add(&histogram->failovers, 1);
}

static __always_inline void account_untimed(const struct request *rq,
					    const struct queue_place *place, bool has_slot,
					    enum op op, __u32 bytes)
{
	if (ends_empty(rq, bytes)) {
		/* A failover has taken the request's bios; a flush sequence leaves them. */
		if (!rq->bio)
			count_failover(place, op);
	} else if (rq->deadline) {
		count_lost(has_slot ? LOST_NO_START : LOST_NO_SLOT, 1);
	} else {
		count_lost(LOST_NOT_ISSUED, 1);
	}
}

static __always_inline void record_device(const struct request *rq, const struct queue_place *place,
					  enum op op, __u64 issue_ns, __u64 now, __u32 bytes,
					  __u32 status)
{
	struct live_histogram *histogram = sample_histogram(rq, place, STAGE_DEVICE, op);

	/* The histogram must exist: its page comes before that of the slot, which was found. */
	if (unlikely(!histogram) || !record_span(histogram, issue_ns, now, bytes))
		return;
	if (unlikely(status))
		add(&histogram->errors, 1);
	if (is_on(FEATURE_CPU) && rq->mq_ctx->cpu != bpf_get_smp_processor_id())
		add(&histogram->remote, 1);
}

static __always_inline void record_queue(const struct request *rq, const struct queue_place *place,
					 enum op op, __u64 issue_ns, __u32 bytes)
{
	__u64 allocated_ns = allocation_ns(rq, op);
	struct live_histogram *histogram =
		allocated_ns ? sample_histogram(rq, place, STAGE_QUEUE, op) : NULL;

	if (histogram)
		record_span(histogram, allocated_ns, issue_ns, bytes);
	else
		count_lost(LOST_NO_QUEUE_STAMP, 1);
}

static __always_inline void record_complete(const struct request *rq,
					    const struct queue_place *place, enum op op,
					    __u64 issue_ns, __u64 now, __u32 bytes)
{
	__u64 *slot = find_slot(place, SLOT_REAP, (__u32)rq->tag);
	__u64 reap_ns = slot ? *slot : 0;
	struct live_histogram *histogram =
		reap_ns >= issue_ns ? sample_histogram(rq, place, STAGE_COMPLETE, op) : NULL;

	if (histogram)
		record_span(histogram, reap_ns, now, bytes);
	else
		count_lost(LOST_NO_REAP, 1);
}

/* The request goes on, and is counted when its last part completes. SCSI does this; NVMe never. */
static __always_inline void record_part(const struct request *rq, const struct queue_place *place,
					enum op op, __u32 bytes)
{
#pragma unroll
	for (enum stage stage = STAGE_QUEUE; stage <= STAGE_COMPLETE; stage++) {
		struct live_histogram *histogram;

		if (stage == STAGE_SUBMIT || !is_on(stage))
			continue;
		histogram = sample_histogram(rq, place, stage, op);
		if (histogram)
			add(&histogram->bytes, bytes);
	}
}

static __always_inline void record_submit(const struct request *rq, struct queue_place *place)
{
	const enum op op = op_of(rq->cmd_flags);
	__u32 detail, page;

	note_background(rq, place);
	detail = request_detail(rq, place, STAGE_SUBMIT, op);
	page = detail == NO_DETAIL ? histogram_page(place, STAGE_SUBMIT, op)
				   : detail | CALL_PAGE_IS_DETAIL;
	if (!join_call(place->disk, page, rq->__data_len))
		count_lost(LOST_NO_SUBMIT, 1);
}

/* The status is an errno on 5.15 and a blk_status_t later; 0 is success in both. */
TRACEPOINT_PROGRAM(block_rq_complete, rq_complete, struct request *rq, __u32 status, __u32 bytes)
{
	struct queue_place place = { 0 };
	__u64 now, issue_ns, *slot;
	enum op op;

	if (!locate_or_count_unknown(rq, &place))
		return 0;
	now = bpf_ktime_get_ns();
	op = op_of(rq->cmd_flags);
	slot = find_slot(&place, SLOT_START, (__u32)rq->tag);
	issue_ns = slot ? *slot : 0;
	note_background(rq, &place);

	if (unlikely(bytes < rq->__data_len)) {
		if (was_issued(rq, issue_ns))
			record_part(rq, &place, op, bytes);
		return 0;
	}
	if (slot)
		*slot = 0;
	if (unlikely(!was_issued(rq, issue_ns))) {
		account_untimed(rq, &place, slot, op, bytes);
		return 0;
	}
#ifdef REPORTS_SLOW_REQUESTS
	report_if_slow(rq, &place, op, issue_ns, now, bytes, status);
#endif
	if (unlikely(ends_empty(rq, bytes))) {
		count_failover(&place, op);
		return 0;
	}

	record_device(rq, &place, op, issue_ns, now, bytes, status);
	/* Each test costs a load, even where the verifier knows its result. */
	if (!(layout.features & (BIT(STAGE_QUEUE) | BIT(STAGE_COMPLETE))))
		return 0;
	if (is_on(STAGE_QUEUE))
		record_queue(rq, &place, op, issue_ns, bytes);
	if (is_on(STAGE_COMPLETE))
		record_complete(rq, &place, op, issue_ns, now, bytes);
	return 0;
}

/* `device` times the last attempt; the earlier ones become part of `queue`. */
TRACEPOINT_PROGRAM(block_rq_requeue, rq_requeue, struct request *rq)
{
	struct queue_place place = { 0 };
	struct live_histogram *histogram;
	union store_page *first;
	__u64 *slot;

	if (!locate_queue(rq, &place))
		return 0;
	histogram = find_histogram(&place, STAGE_DEVICE, op_of(rq->cmd_flags));
	if (histogram)
		add(&histogram->requeues, 1);
	/* Under a scheduler the tag is gone by now, and its next holder overwrites the slot. */
	slot = find_slot(&place, SLOT_START, (__u32)rq->tag);
	first = find_page(place.pages, place.first_page);
	if (slot)
		*slot = 0;
	else if (first && rq->state != MQ_RQ_IDLE)
		__sync_fetch_and_add(&first->abandoned_slots, 1);
	return 0;
}

/*
 * A slot that is still set at issue means that the kernel skipped a completion's probe without
 * counting that, unless a requeued request left the slot behind.
 */
static __always_inline void account_full_slot(const struct queue_place *place)
{
	union store_page *first = find_page(place->pages, place->first_page);

	if (!first || !TAKE_ONE(&first->abandoned_slots))
		count_lost(LOST_NO_COMPLETION, 1);
}

TRACEPOINT_PROGRAM(block_rq_issue, rq_issue, struct request *rq)
{
	struct queue_place place = { 0 };
	__u64 *slot;

	if (!locate_queue(rq, &place))
		return 0;
	slot = find_slot(&place, SLOT_START, (__u32)rq->tag);
	if (!slot)
		return 0; /* counted at completion, once for all stages */
	if (is_on(STAGE_SUBMIT) && (place.disk.flags & DISK_NVME))
		record_submit(rq, &place);
	if (unlikely(*slot))
		account_full_slot(&place);
	*slot = bpf_ktime_get_ns();
	return 0;
}
