// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/* What goes wrong in the NVMe driver, where the block layer sees only the end result. */
#include "nvme.bpf.h"
#include "request.bpf.h"
#include "spares.bpf.h"

static __always_inline void count_for_controller(enum stage series,
						 const struct nvme_ctrl *controller)
{
	struct detail_key key = {
		.stage = series,
		.op = OP_OTHER,
		.queue = ANY_QUEUE,
		.code = (__u32)BPF_CORE_READ(controller, instance),
	};

	count_event(&key, 0);
}

static __always_inline void count_for_disk(enum stage series, const struct request *rq,
					   __u16 status)
{
	struct queue_place place = { 0 };
	struct detail_key key = {
		.stage = series, .op = op_of(rq->cmd_flags), .queue = ANY_QUEUE, .code = status
	};

	if (!locate_queue(rq, &place))
		return;
	key.diskseq = place.disk.diskseq;
	count_event(&key, 0);
}

/* Each attempt, before the driver decides to end it, retry it or fail it over. */
TRACEPOINT_PROGRAM(nvme_complete_rq, attempt_ended, struct request *rq)
{
	const struct nvme_request *request = nvme_part(address_of(rq));
	__u16 status = nvme_status(request);

	if (!rq)
		return 0;
	if (unlikely(status))
		count_for_disk(SERIES_STATUS, rq, status);
	if (unlikely(BPF_CORE_READ(request, retries)))
		count_for_disk(SERIES_RETRY, rq, 0);
	return 0;
}

/*
 * This and the next are too rare to need spares. Some kernels also pass through this state when
 * they first find a controller.
 */
SEC("fentry/nvme_change_ctrl_state")
int BPF_PROG(state_changes, struct nvme_ctrl *controller, __u32 state)
{
	if (state == bpf_core_enum_value(enum nvme_ctrl_state, NVME_CTRL_RESETTING) &&
	    controller->state == bpf_core_enum_value(enum nvme_ctrl_state, NVME_CTRL_LIVE))
		count_for_controller(SERIES_RESET, controller);
	return 0;
}

/* On one transport's timeout handler. Admin commands, keep-alives among them, have no disk. */
SEC("fentry")
int BPF_PROG(timed_out, struct request *rq)
{
	const struct nvme_request *request = nvme_part(address_of(rq));

	if (rq->q->disk)
		count_for_disk(SERIES_TIMEOUT, rq, 0);
	else
		count_for_controller(SERIES_TIMEOUT, BPF_CORE_READ(request, ctrl));
	return 0;
}
