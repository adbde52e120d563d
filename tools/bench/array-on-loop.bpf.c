// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/* The `array` stage's programs for a loop device, whose bios end with their request and silently.
 */
#define MD_PREFIX "loop"
#include "bpf/array.bpf.c" /* NOLINT(bugprone-suspicious-include) */

SEC("tp_btf/block_rq_complete")
int BPF_PROG(request_complete, struct request *rq)
{
	return rq->bio ? end_bio(rq->q, rq->bio) : 0;
}
