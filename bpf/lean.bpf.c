// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/* The `device` stage from one probe: the start is the kernel's own stamp, and there are no slots.
 */
#include "request.bpf.h"
#include "spares.bpf.h"

TRACEPOINT_PROGRAM(block_rq_complete, lean_complete, struct request *rq, __u32 status, __u32 bytes)
{
	__u64 now = bpf_ktime_get_ns();
	struct queue_place place = { 0 };
	enum op op = op_of(rq->cmd_flags);
	__u64 issue_ns = rq->io_start_time_ns;
	struct live_histogram *histogram;

	if (!locate_or_count_unknown(rq, &place) || unlikely(ends_empty(rq, bytes)))
		return 0;
	if (unlikely(!issue_ns)) {
		count_lost(LOST_NO_STAMP, 1);
		return 0;
	}
	note_background(rq, &place);
	histogram = sample_histogram(rq, &place, STAGE_DEVICE, op);
	if (unlikely(!histogram))
		count_lost(LOST_NO_SLOT, 1);
	else if (unlikely(bytes < rq->__data_len))
		add(&histogram->bytes, bytes);
	else if (record_span(histogram, issue_ns, now, bytes) && unlikely(status))
		add(&histogram->errors, 1);
	return 0;
}
