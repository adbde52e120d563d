/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* From a blk-mq request to its hardware queue's histograms and its tag's slots. */
#pragma once

#include "detail.bpf.h"
#include "store.bpf.h"

enum slot_array {
	SLOT_START,
	SLOT_REAP,
};

struct queue_place {
	const struct page_extent *pages;
	__u64 diskseq; /* 0 if the request has no disk */
	union disk_entry disk;
	__u32 first_page;
	__u8 is_background; /* set by note_background() */
};

/* Returns false if the request is not on a traced disk. */
static __always_inline bool locate_queue(const struct request *rq, struct queue_place *place)
{
	/* A load through a NULL kernel pointer would take a page fault before it gave 0. */
	struct gendisk *disk = rq->q->disk;

	if (unlikely(!disk))
		return false;
	place->diskseq = disk->diskseq;
	place->disk = find_disk(place->diskseq);
	place->pages = disk_pages(place->disk);
	if (!place->pages)
		return false;
	place->first_page =
		rq->mq_hctx->queue_num *
		queue_pages(layout.histogram_pages, layout.slot_arrays, place->disk.slot_pages);
	return true;
}

static __always_inline __u32 histogram_page(const struct queue_place *place, enum stage stage,
					    enum op op)
{
	return place->first_page + layout.first_page[stage] + op;
}

/* NULL if the disk has gained queues since its pages were made. */
static __always_inline struct live_histogram *find_histogram(const struct queue_place *place,
							     enum stage stage, enum op op)
{
	return (struct live_histogram *)find_page(place->pages, histogram_page(place, stage, op));
}

/* NULL also if the request holds no driver tag (-1), or the queue has become deeper. */
static __always_inline __u64 *find_slot(const struct queue_place *place, enum slot_array array,
					__u32 tag)
{
	__u32 page = tag / SLOTS_PER_PAGE;
	union store_page *slots;

	if (unlikely(page >= place->disk.slot_pages))
		return NULL;
	page += place->first_page + layout.histogram_pages + array * place->disk.slot_pages;
	slots = find_page(place->pages, page);
	return slots ? &slots->slots[tag % SLOTS_PER_PAGE] : NULL;
}

/* A slot older than its request was left by an earlier holder of the tag. */
static __always_inline bool was_issued(const struct request *rq, __u64 issue_ns)
{
	return issue_ns && issue_ns >= rq->start_time_ns;
}

/*
 * When the request was allocated, or 0. Newer kernels leave an old stamp in a request that they do
 * not account (iostats off, or passthrough). The flush request is never accounted, but always
 * stamped.
 */
static __always_inline __u64 allocation_ns(const struct request *rq, enum op op)
{
	return rq->part || op == OP_FLUSH ? rq->start_time_ns : 0;
}

/*
 * Whether a read, write or discard ends without data. That happens when a flush sequence ends its
 * write a second time, for an empty flush (which is an empty write), and when NVMe multipath moves
 * the data to another path and ends the request as a success.
 */
static __always_inline bool ends_empty(const struct request *rq, __u32 bytes)
{
	__u32 op = rq->cmd_flags & REQ_OP_MASK;

	return !bytes &&
	       (op == OP_READ || op == OP_WRITE || op == OP_DISCARD || op == REQ_OP_WRITE_ZEROES);
}

/* For completions, which count the I/O of a disk that user space has yet to see. */
static __always_inline bool locate_or_count_unknown(const struct request *rq,
						    struct queue_place *place)
{
	if (locate_queue(rq, place))
		return true;
	if (place->diskseq && !(place->disk.flags & DISK_IGNORED))
		count_unknown_disk_io(place->diskseq);
	return false;
}

/* Once for all stages, before request_detail(). */
static __always_inline void note_background(const struct request *rq, struct queue_place *place)
{
	if (is_on(FEATURE_BACKGROUND))
		place->is_background = is_background(address_of(rq->bio)) & 1;
}

/* The detail row that the request's sample in this stage belongs in, or NO_DETAIL. */
static __always_inline __u32 request_detail(const struct request *rq,
					    const struct queue_place *place, enum stage stage,
					    enum op op)
{
	struct detail_key key;

	if (!(layout.features & SPLITTING_FEATURES))
		return NO_DETAIL;
	key = (struct detail_key){
		.diskseq = place->disk.diskseq,
		.stage = stage,
		.op = op,
		.is_background = place->is_background,
		.queue = is_on(FEATURE_BY_QUEUE) ? (__s16)rq->mq_hctx->queue_num : ANY_QUEUE,
	};
	return split_detail(&key, rq->bio, rq->__data_len);
}

/* The detail row, or else the queue's own histogram, which is reported as the row "other". */
static __always_inline struct live_histogram *sample_histogram(const struct request *rq,
							       const struct queue_place *place,
							       enum stage stage, enum op op)
{
	__u32 detail = request_detail(rq, place, stage, op);

	return detail == NO_DETAIL ? find_histogram(place, stage, op) : detail_histogram(detail);
}
