// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * Reads blk-mq's own table of one hardware queue's requests. It is attached to nothing: user space
 * runs it. It takes no lock and sends no command, so a hung drive cannot block it.
 */
#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "directory.bpf.h"
#include "inspect.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct inspection inspection;

/* The condition for QUEUE_FLAG_STATS, whose own bit moves between kernels and is not in BTF. */
static __always_inline bool stamps_requests(const struct blk_queue_stats *stats)
{
	if (BPF_CORE_READ(stats, callbacks.next) !=
	    (const void *)stats + bpf_core_field_offset(struct blk_queue_stats, callbacks))
		return true;
	if (bpf_core_field_exists(stats->accounting))
		return BPF_CORE_READ(stats, accounting);
	return BPF_CORE_READ((const struct blk_queue_stats___old *)stats, enable_accounting);
}

/* Global, so that it is verified once and not once per tag. */
__noinline __u64 issue_ns_of_tag(__u64 queue, __u64 requests, __u64 tag, __u64 jiffy_ns,
				 __u64 includes_sharers)
{
	const struct request *rq = NULL;
	__u64 issue_ns, age_ns, now;
	__s64 age_jiffies;

	bpf_probe_read_kernel(&rq, sizeof(void *), (void **)requests + tag);
	/* The entry may be stale: its request may now have another tag or another namespace. */
	if (!rq || BPF_CORE_READ(rq, state) == MQ_RQ_IDLE || (__u64)BPF_CORE_READ(rq, tag) != tag)
		return 0;
	if (includes_sharers ? (__u64)BPF_CORE_READ(rq, mq_hctx, tags, rqs) != requests
			     : (__u64)BPF_CORE_READ(rq, mq_hctx) != queue)
		return 0;
	issue_ns = BPF_CORE_READ(rq, io_start_time_ns);
	if (issue_ns)
		return issue_ns;
	/* Without a timestamp, use the time at which its timeout was set or last extended. */
	now = bpf_ktime_get_ns();
	age_jiffies =
		(__s64)(bpf_jiffies64() - BPF_CORE_READ(rq, deadline) + BPF_CORE_READ(rq, timeout));
	age_ns = (__u64)age_jiffies * jiffy_ns;
	return age_jiffies > 0 && age_ns < now ? now - age_ns : now;
}

SEC("raw_tp")
int inspect_queue(struct inspection_request *request)
{
	const struct blk_mq_hw_ctx *queue = queue_of_directory(request->directory);
	__u64 requests = (__u64)BPF_CORE_READ(queue, tags, rqs), first_tag = request->first_tag;
	__u64 tags = BPF_CORE_READ(queue, tags, nr_tags), jiffy_ns = request->jiffy_ns;
	__u64 includes_sharers = request->includes_sharers;

	if (BPF_CORE_READ(queue, queue, disk, diskseq) != request->diskseq)
		return 0;
	inspection.stamps_requests = stamps_requests(BPF_CORE_READ(queue, queue, stats));
	inspection.tag_count = tags;
	inspection.is_frozen = BPF_CORE_READ(queue, queue, mq_freeze_depth);
	for (__u64 i = 0; i < SLOTS_PER_PAGE; i++)
		inspection.issue_ns[i] =
			first_tag + i < tags
				? issue_ns_of_tag((__u64)queue, requests, first_tag + i, jiffy_ns,
						  includes_sharers)
				: 0;
	return 1;
}
