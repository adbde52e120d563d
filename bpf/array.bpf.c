// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * The `array` stage: a bio from its arrival at an md device to its completion. When md splits a
 * bio, the original stays the parent of the pieces and completes last, so it is timed once.
 */
#include "array.bpf.h"
#include "detail.bpf.h"
#include "spares.bpf.h"

/*
 * md is recognised by name, since its major number can be dynamic. A benchmark overrides the
 * prefix, so that other disks count as md.
 */
#ifndef MD_PREFIX
#define MD_PREFIX "md"
#endif

/* For each set, the bios in flight that found it full. They were counted as lost on arrival. */
__s32 overflowed_bios[1 << BIO_SET_BITS];

static __always_inline __s32 *overflow_count(__u64 address)
{
	return &overflowed_bios[set_index(address, BIO_SET_BITS)];
}

/* Assumes that this bio is one that found its set full, so that each loss is counted only once. */
static __always_inline bool end_overflowed_bio(__u64 address)
{
	__s32 *count = overflow_count(address);

	return TAKE_ONE(count);
}

/* These hooks fire for every disk. */
static __always_inline bool is_md(const struct gendisk *disk)
{
	return disk && disk->disk_name[0] == MD_PREFIX[0] && disk->disk_name[1] == MD_PREFIX[1];
}

static __always_inline void record_bio(union disk_entry disk, const struct page_extent *pages,
				       const struct bio *bio, const struct bio_start *start)
{
	struct detail_key key = {
		.diskseq = disk.diskseq,
		.stage = STAGE_ARRAY,
		.op = start->op,
		.queue = ANY_QUEUE,
		.shard = layout.features & SPLITTING_FEATURES ? this_shard() : 0,
	};
	__u64 now = bpf_ktime_get_ns();
	__u32 detail = layout.features & SPLITTING_FEATURES ? split_detail(&key, bio, start->bytes)
							    : NO_DETAIL;
	__u8 status = bio->bi_status;
	struct histogram *histogram;

	if (detail != NO_DETAIL)
		histogram = detail_histogram(detail);
	else
		histogram = (struct histogram *)find_page(
			pages, bpf_get_smp_processor_id() * OP_COUNT + start->op);

	if (!histogram)
		count_lost(LOST_NO_SLOT, 1);
	else if (status == BLK_STS_AGAIN) /* a no-wait bio, which io_uring submits again */
		add(&histogram->requeues, 1);
	else if (record_span(histogram, start->start_ns, now, start->bytes) && status)
		add(&histogram->errors, 1);
}

/* A piece of a split bio completes without having been queued, and does not count as lost. */
static __always_inline int end_bio(const struct request_queue *q, const struct bio *bio)
{
	struct gendisk *disk = q->disk;
	union disk_entry entry;
	struct bio_set *set;
	__u64 address, way;
	const struct page_extent *pages;

	if (!is_md(disk))
		return 0;
	entry = find_disk(disk->diskseq);
	address = address_of(bio);
	set = find_bio_set(address);
	if (!set)
		return 0;
	pages = disk_pages(entry);

	way = set_find(set->bios, address);
	if (way < SET_WAYS) {
		if (pages)
			record_bio(entry, pages, bio, &set->starts[way]);
		else
			count_lost(LOST_UNREGISTERED, 1);
		set_release(&set->bios[way]);
	} else if (!(entry.flags & DISK_IGNORED) && !parent_of_piece(bio)) {
		if (!pages)
			count_unknown_disk_io(disk->diskseq);
		else if (!end_overflowed_bio(address))
			count_lost(LOST_NO_START, 1);
	}
	return 0;
}

TRACEPOINT_PROGRAM(block_bio_complete, bio_complete, struct request_queue *q, struct bio *bio)
{
	return end_bio(q, bio);
}

TRACEPOINT_PROGRAM(block_bio_queue, bio_queue, struct bio *bio)
{
	struct gendisk *disk = bio->bi_bdev->bd_disk;
	struct bio_start *start;
	struct bio_set *set;
	__u64 address, way;
	enum op op;

	if (!is_md(disk) || !(find_disk(disk->diskseq).flags & DISK_TRACED))
		return 0;
	address = address_of(bio);
	set = find_bio_set(address);
	if (!set)
		return 0;

	way = claim_start(set->bios, address);
	if (unlikely(way >= SET_WAYS)) {
		__sync_fetch_and_add(overflow_count(address), 1);
		count_lost(LOST_NO_SLOT, 1);
		return 0;
	}

	start = &set->starts[way];
	start->bytes = bio->bi_iter.bi_size;
	op = op_of(bio->bi_opf);
	start->op = op == OP_WRITE && !start->bytes ? OP_FLUSH : op;
	start->has_reached_member = false;
	start->start_ns = bpf_ktime_get_ns();
	return 0;
}
