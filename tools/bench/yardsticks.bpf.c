// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * Baselines for the tracer's cost: the lower bounds of three designs, and the simplest useful
 * tracer.
 */
#include "vmlinux.h"

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

char LICENSE[] SEC("license") = "Dual MIT/GPL";

SEC("tp_btf/block_rq_issue")
int clock_issue(void *ctx)
{
	return !bpf_ktime_get_ns();
}

SEC("tp_btf/block_rq_complete")
int clock_complete(void *ctx)
{
	return !bpf_ktime_get_ns();
}

/* With clock_complete(), the hooks of `why`, which must time an operation and its bio. */
#define PROGRAM(point, name, result) \
	SEC("tp_btf/" #point)        \
	int name(void *ctx)          \
	{                            \
		return result;       \
	}

PROGRAM(io_uring_submit_req, clock_submit, !bpf_ktime_get_ns())
PROGRAM(io_uring_complete, clock_result, !bpf_ktime_get_ns())
PROGRAM(block_bio_queue, clock_bio, !bpf_ktime_get_ns())
PROGRAM(sys_enter, empty_enter, 0)
PROGRAM(sys_exit, empty_exit, 0)
PROGRAM(sched_switch, empty_switch, 0)
PROGRAM(sched_waking, empty_waking, 0)

#define CELL_BITS 3
#define CELLS (64 << CELL_BITS)
#define OPS 4

enum span {
	SPAN_QUEUE,
	SPAN_DEVICE,
	SPAN_TOTAL,
	SPANS
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, SPANS *OPS *CELLS);
	__type(key, __u32);
	__type(value, __u64);
} counts SEC(".maps");

/* Log-linear, with eight cells an octave. */
static __always_inline __u32 cell_of(__u64 ns)
{
	__u64 rest = ns >> CELL_BITS;
	__u32 octave = 0;

	if (!rest)
		return ns;
#pragma unroll
	for (__u32 bits = 32; bits; bits /= 2) {
		if (rest >> bits) {
			rest >>= bits;
			octave += bits;
		}
	}
	return (octave << CELL_BITS) + (ns >> octave);
}

static __always_inline void count(enum span span, __u32 op, __u64 ns)
{
	__u32 key = (span * OPS + op) * CELLS + cell_of(ns);
	__u64 *counter = bpf_map_lookup_elem(&counts, &key);

	if (counter)
		__sync_fetch_and_add(counter, 1);
}

/* The least that gives histograms: the kernel's timestamps, and three histograms by op that all
 * disks share. */
SEC("tp_btf/block_rq_complete")
int BPF_PROG(three_histograms, struct request *rq, __u32 status, __u32 bytes)
{
	__u64 now = bpf_ktime_get_ns(), allocated_ns = rq->start_time_ns;
	__u64 issue_ns = rq->io_start_time_ns;
	__u32 op = rq->cmd_flags & REQ_OP_MASK;

	if (op >= OPS || bytes < rq->__data_len || !issue_ns)
		return 0;
	count(SPAN_DEVICE, op, now - issue_ns);
	count(SPAN_QUEUE, op, issue_ns - allocated_ns);
	count(SPAN_TOTAL, op, now - allocated_ns);
	return 0;
}
