/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* The start of a bio on a device that has no requests, for the `array` and `volume` stages. */
#pragma once

#include "array.bpf.h"
#include "detail.bpf.h"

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

static __always_inline void begin_bio(const struct bio *bio)
{
	const __u64 address = address_of(bio);
	struct bio_set *set = find_bio_set(address);
	struct bio_start *start;
	enum op op;
	__u64 way;

	if (!set)
		return;
	way = claim_start(set->bios, address);
	if (unlikely(way >= SET_WAYS)) {
		__sync_fetch_and_add(overflow_count(address), 1);
		count_lost(LOST_NO_SLOT, 1);
		return;
	}
	start = &set->starts[way];
	start->bytes = bio->bi_iter.bi_size;
	op = op_of(bio->bi_opf);
	start->op = op == OP_WRITE && !start->bytes ? OP_FLUSH : op;
	start->has_reached_member = false;
	start->start_ns = bpf_ktime_get_ns();
}

static __always_inline void record_bio_span(struct live_histogram *histogram, const struct bio *bio,
					    const struct bio_start *start, __u64 now)
{
	const __u8 status = bio->bi_status;

	if (status == BLK_STS_AGAIN) /* a no-wait bio, which io_uring submits again */
		add(&histogram->requeues, 1);
	else if (record_span(histogram, start->start_ns, now, start->bytes) && status)
		add(&histogram->errors, 1);
}
