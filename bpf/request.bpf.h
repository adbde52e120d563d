/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* From a blk-mq request to its hardware queue's histograms and its tag's slots. */
#pragma once

#include "store.bpf.h"

enum slot_array {
	SLOT_START,
	SLOT_REAP,
};

struct queue_place {
	void *pages;
	__u64 diskseq; /* 0 if the request has no disk */
	union disk_entry disk;
	__u32 first_page;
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
static __always_inline struct histogram *find_histogram(const struct queue_place *place,
							enum stage stage, enum op op)
{
	return (struct histogram *)find_page(place->pages, histogram_page(place, stage, op));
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
