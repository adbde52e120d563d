// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * The start of the `complete` stage: the driver has reaped a completion and hands it to blk-mq,
 * which may send it to another CPU, defer it to a softirq or leave it for a batch.
 */
#include "request.bpf.h"
#include "spares.bpf.h"

static __always_inline int stamp(const struct request *rq)
{
	struct queue_place place = { 0 };
	__u64 *slot;

	if (!locate_queue(rq, &place))
		return 0;
	slot = find_slot(&place, SLOT_REAP, (__u32)rq->tag);
	if (slot)
		*slot = bpf_ktime_get_ns();
	return 0;
}

/* Every NVMe transport, batched or not, polled or not. */
FUNCTION_PROGRAM("fentry/blk_mq_complete_request_remote", reap_remote, struct request *rq)
{
	return stamp(rq);
}

/* Other drivers, and NVMe's cancellations. The compiler may have inlined the above into this. */
FUNCTION_PROGRAM("fentry/blk_mq_complete_request", reap_request, struct request *rq)
{
	return stamp(rq);
}
