// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * The `array` stage: a bio from its arrival at an md device to its completion. When md splits a
 * bio, the original stays the parent of the pieces and completes last, so it is timed once.
 */
#include "array.h"
#include "store.bpf.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_tracing.h>

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE); /* for the alignment: a set's keys are one cache line */
	__uint(max_entries, 1 << BIO_SET_BITS);
	__type(key, __u32);
	__type(value, struct bio_set);
} bios SEC(".maps");

/* These hooks fire for every disk. md's major number can be dynamic; its names are not. */
static __always_inline bool is_md(const struct gendisk *disk)
{
	return disk && disk->disk_name[0] == 'm' && disk->disk_name[1] == 'd';
}

/* The verifier allows no arithmetic on a typed pointer, so read the argument again as a number. */
static __always_inline __u64 address_in(const __u64 *argument)
{
	__u64 address = 0;

	bpf_probe_read_kernel(&address, sizeof(address), argument);
	return address;
}

static __always_inline struct bio_set *find_bio_set(__u64 address)
{
	__u32 key = set_index(address, BIO_SET_BITS);

	return bpf_map_lookup_elem(&bios, &key);
}

/* A piece fires a completion without having been queued. Its parent is on the same device. */
static __always_inline bool is_piece(const struct bio *bio)
{
	const struct bio *parent = bio->bi_private;

	return BPF_CORE_READ(parent, bi_bdev) == bio->bi_bdev;
}

static __always_inline void record_bio(void *pages, const struct bio_start *start, __u8 status)
{
	__u64 now = bpf_ktime_get_ns();
	union store_page *page =
		find_page(pages, bpf_get_smp_processor_id() * OP_COUNT + start->op);

	if (!page)
		count_lost(LOST_NO_SLOT, 1);
	else if (status == BLK_STS_AGAIN) /* a no-wait bio, which io_uring submits again */
		add(&page->histogram.requeues, 1);
	else if (record_span(&page->histogram, start->start_ns, now, start->bytes) && status)
		add(&page->histogram.errors, 1);
}

SEC("tp_btf/block_bio_complete")
int BPF_PROG(bio_complete, struct request_queue *q, struct bio *bio)
{
	struct gendisk *disk = q->disk;
	union disk_entry entry;
	struct bio_set *set;
	__u64 address, way;
	void *pages;

	if (!is_md(disk))
		return 0;
	entry = find_disk(disk->diskseq);
	address = address_in(&ctx[1]);
	set = find_bio_set(address);
	if (!set)
		return 0;
	pages = disk_pages(entry);

	way = set_find(set->bios, address);
	if (way < SET_WAYS) {
		if (pages)
			record_bio(pages, &set->starts[way], bio->bi_status);
		else
			count_lost(LOST_UNREGISTERED, 1);
		set_release(&set->bios[way]);
	} else if (!(entry.flags & DISK_IGNORED) && !is_piece(bio)) {
		if (!pages)
			count_stray(disk->diskseq);
		else if (!set->starts[0].set_overflowed) /* or it was counted on arrival */
			count_lost(LOST_NO_START, 1);
	}
	return 0;
}

SEC("tp_btf/block_bio_queue")
int BPF_PROG(bio_queue, struct bio *bio)
{
	struct gendisk *disk = bio->bi_bdev->bd_disk;
	struct bio_start *start;
	struct bio_set *set;
	__u64 address, way;
	enum op op;

	if (!is_md(disk) || !(find_disk(disk->diskseq).flags & DISK_TRACED))
		return 0;
	address = address_in(&ctx[0]);
	set = find_bio_set(address);
	if (!set)
		return 0;

	way = set_find(set->bios, address);
	if (unlikely(way < SET_WAYS))
		count_lost(LOST_NO_COMPLETION, 1);
	else
		way = set_claim(set->bios, address);
	if (unlikely(way >= SET_WAYS)) {
		set->starts[0].set_overflowed = 1;
		count_lost(LOST_NO_SLOT, 1);
		return 0;
	}

	start = &set->starts[way];
	start->bytes = bio->bi_iter.bi_size;
	op = op_of(bio->bi_opf);
	start->op = op == OP_WRITE && !start->bytes ? OP_FLUSH : op;
	start->start_ns = bpf_ktime_get_ns();
	return 0;
}
