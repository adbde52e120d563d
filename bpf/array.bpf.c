// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * The `array` stage: a bio from its arrival at an md device to its completion. When md splits a
 * bio, the original stays the parent of the pieces and completes last, so it is timed once.
 */
#include "bio_start.bpf.h"
#include "spares.bpf.h"

/*
 * md is recognised by name, since its major number can be dynamic. A benchmark overrides the
 * prefix, so that other disks count as md.
 */
#ifndef MD_PREFIX
#define MD_PREFIX "md"
#endif

/* These hooks fire for every disk. */
static __always_inline bool is_md(const struct gendisk *disk)
{
	__u16 prefix;

	__builtin_memcpy(&prefix, MD_PREFIX, sizeof(prefix));
	return disk && *(const __u16 *)disk->disk_name == prefix;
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
	struct live_histogram *histogram;

	if (detail != NO_DETAIL)
		histogram = detail_histogram(detail);
	else
		histogram = (struct live_histogram *)find_page(
			pages, bpf_get_smp_processor_id() * OP_COUNT + start->op);

	if (histogram)
		record_bio_span(histogram, bio, start, now);
	else
		count_lost(LOST_NO_SLOT, 1);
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

	if (is_md(disk) && (find_disk(disk->diskseq).flags & DISK_TRACED))
		begin_bio(bio);
	return 0;
}
