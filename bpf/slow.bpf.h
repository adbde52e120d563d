/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* One record per slow request, up to a rate. */
#pragma once

#include "nvme.bpf.h"
#include "request.bpf.h"
#include "slow.h"

const volatile struct slow_limits limits = { 0 };

__u64 current_second, sent_this_second[3], suppressed;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, SLOW_RING_BYTES);
} slow_records SEC(".maps");

static __always_inline bool take_place(__u64 *sent)
{
	return *sent < limits.per_second && __sync_fetch_and_add(sent, 1) < limits.per_second;
}

/* A race at the turn of a second can let a few more through; each is either sent or counted. */
static __always_inline bool is_within_rate(__u64 now, __u64 total_ns)
{
	__u64 second = now / 1000000000, last_second = current_second;

	if (second > last_second &&
	    __sync_val_compare_and_swap(&current_second, last_second, second) == last_second)
		sent_this_second[0] = sent_this_second[1] = sent_this_second[2] = 0;
	if (take_place(&sent_this_second[0]))
		return true;
	if (!limits.favours_slowest)
		return false;
	return (total_ns > 10 * limits.over_ns && take_place(&sent_this_second[1])) ||
	       (total_ns > 100 * limits.over_ns && take_place(&sent_this_second[2]));
}

static __always_inline void report_if_slow(const struct request *rq,
					   const struct queue_place *place, enum op op,
					   __u64 issue_ns, __u64 now, __u32 bytes, __u32 status)
{
	const __u64 allocated_ns = allocation_ns(rq, op);
	const __u64 total_ns = now - (allocated_ns ? allocated_ns : issue_ns);
	struct slow_record record;
	__u64 reap_ns, *reap;

	if (total_ns <= limits.over_ns || now < issue_ns)
		return;
	if (!is_within_rate(now, total_ns)) {
		add(&suppressed, 1);
		return;
	}

	reap = is_on(STAGE_COMPLETE) ? find_slot(place, SLOT_REAP, (__u32)rq->tag) : NULL;
	reap_ns = reap ? *reap : 0;
	__builtin_memset(&record, 0, sizeof(record));
	record.allocation_ns = allocated_ns;
	record.issue_ns = issue_ns;
	record.reap_ns = reap_ns >= issue_ns && reap_ns <= now ? reap_ns : 0;
	record.end_ns = now;
	record.sector = rq->__sector;
	record.cgroup = cgroup_of(rq->bio);
	record.diskseq = place->disk.diskseq;
	record.queue = rq->mq_hctx->queue_num;
	record.bytes = bytes;
	record.status = (__s32)status;
	record.op = op;
	record.is_failover = ends_empty(rq, bytes); /* once issued, only a failover ends empty */
	if (!layout.is_locked_down && (place->disk.flags & DISK_NVME) &&
	    bpf_core_type_exists(struct nvme_request))
		record.nvme_status = nvme_status(nvme_part(address_of(rq)));
	/* No wake-up: that would cost an interrupt on the CPU that is completing I/O. */
	if (bpf_ringbuf_output(&slow_records, &record, sizeof(record), BPF_RB_NO_WAKEUP))
		add(&suppressed, 1);
}
