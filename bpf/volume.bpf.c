// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * The `volume` stage: a bio from its arrival at a device-mapper device to its completion. One that
 * crosses a target's boundary is trimmed and submitted again, but is queued and completed once.
 * A node can have thousands of volumes, so they have detail rows instead of pages.
 */
#include "bio_start.bpf.h"
#include "selected_disks.bpf.h"
#include "spares.bpf.h"

/* These hooks fire for every disk. dm-multipath has requests, which are timed on its paths. */
static __always_inline bool is_selected_volume(const struct gendisk *disk)
{
	return disk && disk->disk_name[0] == 'd' && disk->disk_name[1] == 'm' &&
	       disk->disk_name[2] == '-' && !disk->queue->mq_ops && is_selected(disk->diskseq);
}

static __always_inline void record_bio(const struct gendisk *disk, const struct bio *bio,
				       const struct bio_start *start)
{
	const struct detail_key whole = { .diskseq = (__u32)disk->diskseq,
					  .stage = STAGE_VOLUME,
					  .op = start->op,
					  .queue = ANY_QUEUE,
					  .shard = this_shard(),
					  .owner = ANY_OWNER };
	const __u64 now = bpf_ktime_get_ns();
	struct live_histogram *histogram;
	__u32 row = NO_DETAIL;

	if (is_on(FEATURE_BY_SIZE) || is_on(FEATURE_BY_CGROUP)) {
		struct detail_key split = whole;

		split.owner = 0;
		row = split_detail(&split, bio, start->bytes);
	}
	histogram = row == NO_DETAIL ? series_histogram(&whole) : detail_histogram(row);
	if (histogram)
		record_bio_span(histogram, bio, start, now);
}

TRACEPOINT_PROGRAM(block_bio_complete, volume_bio_complete, struct request_queue *q,
		   struct bio *bio)
{
	const struct gendisk *disk = q->disk;
	const __u64 address = address_of(bio);
	struct bio_set *set = is_selected_volume(disk) ? find_bio_set(address) : NULL;
	__u64 way;

	if (!set)
		return 0;
	way = set_find(set->bios, address);
	if (way < SET_WAYS) {
		record_bio(disk, bio, &set->starts[way]);
		set_release(&set->bios[way]);
	} else if (!parent_of_piece(bio) && !end_overflowed_bio(address)) {
		count_lost(LOST_NO_START, 1);
	}
	return 0;
}

TRACEPOINT_PROGRAM(block_bio_queue, volume_bio_queue, struct bio *bio)
{
	if (is_selected_volume(bio->bi_bdev->bd_disk))
		begin_bio(bio);
	return 0;
}
