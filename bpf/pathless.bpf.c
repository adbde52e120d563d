// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * Counts the I/O that waits for a path to an NVMe namespace. No drive has it, so no stage sees it.
 * User space runs these programs, which take no lock.
 */
#include "pathless.h"
#include "directory.bpf.h"
#include "modules.h"

#define STEP 256
/* Above the time, the stamp has the bio's size and a flag. */
#define BIO_ISSUE_TIME_MASK ((1ULL << 51) - 1)

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct pathless_io waiting;

static __always_inline void note_waiting(__u64 identity, __u64 since_ns)
{
	if (!waiting.count++ || (since_ns && since_ns < waiting.oldest_ns)) {
		waiting.first = identity;
		waiting.oldest_ns = since_ns;
	}
}

static __always_inline __u64 submitted_ns(const struct bio *bio)
{
	const __u64 now = bpf_ktime_get_ns();
	__u64 stamp;

	if (!bpf_core_field_exists(bio->bi_issue))
		return 0;
	stamp = BPF_CORE_READ(bio, bi_issue.value) & BIO_ISSUE_TIME_MASK;
	return stamp ? now - ((now - stamp) & BIO_ISSUE_TIME_MASK) : 0;
}

/* Returns the next bio. Global, so that it is verified once. */
__noinline __u64 add_bio(__u64 address)
{
	const struct bio *bio = (const struct bio *)address;

	note_waiting(address ^ BPF_CORE_READ(bio, bi_iter.bi_sector), submitted_ns(bio));
	return (__u64)BPF_CORE_READ(bio, bi_next);
}

/* Likewise. */
__noinline __u64 add_bios(__u64 address)
{
	for (int i = 0; i < STEP && address; i++)
		address = add_bio(address);
	return address;
}

/* With multipath, bios wait on a list of the namespace. Returns whether it is the right disk. */
SEC("raw_tp")
int count_pathless_bios(struct pathless_request *request)
{
	const struct block_device *device = kobject_of_directory(request->directory) -
					    bpf_core_field_offset(struct block_device, bd_device);
	const struct gendisk *disk = BPF_CORE_READ(device, bd_disk);
	const struct nvme_ns_head *namespace = BPF_CORE_READ(disk, private_data);
	__u64 bio = (__u64)BPF_CORE_READ(namespace, requeue_list.head);

	if (BPF_CORE_READ(disk, diskseq) != request->diskseq ||
	    BPF_CORE_READ(namespace, disk) != disk)
		return false;
	for (int step = 0; step < MAX_PATHLESS_BIOS / STEP && bio; step++)
		bio = add_bios(bio);
	return true;
}

/* Global, so that it is verified once. */
__noinline __u32 add_request(__u64 queue, __u64 requests, __u64 tag)
{
	const struct request *rq = NULL;
	__u64 start_ns;

	bpf_probe_read_kernel(&rq, sizeof(void *), (void **)requests + tag);
	if (!bpf_core_field_exists(rq->ref.counter) || !BPF_CORE_READ(rq, ref.counter) ||
	    BPF_CORE_READ(rq, state) != MQ_RQ_IDLE || (__u64)BPF_CORE_READ(rq, mq_hctx) != queue)
		return 0;
	start_ns = BPF_CORE_READ(rq, part) ? BPF_CORE_READ(rq, start_time_ns) : 0;
	note_waiting((__u64)rq ^ BPF_CORE_READ(rq, __sector), start_ns);
	return 0;
}

/* Likewise. */
__noinline __u32 add_requests(__u64 queue, __u64 requests, __u64 first, __u64 count)
{
	for (__u64 i = 0; i < STEP && first + i < count; i++)
		add_request(queue, requests, first + i);
	return 0;
}

/* Without multipath, requests are made, and wait until the controller takes them. */
SEC("raw_tp")
int count_pathless_requests(struct pathless_request *request)
{
	const struct blk_mq_hw_ctx *queue = queue_of_directory(request->directory);
	const struct blk_mq_tags *tags = BPF_CORE_READ(queue, sched_tags);
	__u64 requests, count;

	if (BPF_CORE_READ(queue, queue, disk, diskseq) != request->diskseq)
		return false;
	if (!tags)
		tags = BPF_CORE_READ(queue, tags);
	requests = (__u64)BPF_CORE_READ(tags, static_rqs);
	count = BPF_CORE_READ(tags, nr_tags);
	for (__u64 first = 0; first < MAX_PATHLESS_TAGS && first < count; first += STEP)
		add_requests((__u64)queue, requests, first, count);
	return true;
}
