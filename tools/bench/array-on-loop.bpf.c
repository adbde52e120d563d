// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * The `array` stage's programs, adapted to a loop device, whose bios complete with their request
 * and fire no event of their own.
 */
#define MD_PREFIX "loop"
#include "bpf/array.bpf.c" /* NOLINT(bugprone-suspicious-include) */

SEC("tp_btf/block_rq_complete")
int BPF_PROG(request_complete, struct request *rq)
{
	return rq->bio ? end_bio(rq->q, rq->bio) : 0;
}
