// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * RAID-1 and RAID-10: which member finishes each write last, who serves the reads, and how long a
 * bio waits in md before it reaches a member. The loader makes one copy for each level.
 */
#include "array.bpf.h"
#include "detail.bpf.h"
#include "modules.h"
#include "spares.bpf.h"

#define WRITE_SET_BITS 12
/* md's clone, and pieces split off for the array's limits, a barrier unit and a chunk. */
#define MAX_ANCESTORS 5
#define MAX_COPIES 64

const volatile int level = 0;

/* The copies of one write, keyed by md's r1bio or r10bio, to which each copy points. */
struct mirrored_write {
	__u64 sector;
	__u64 arrival_ns; /* of the array's bio; 0 once a copy has reached a member */
	__u64 last_end_ns;
	__u64 unfinished;
	__u32 copies;
	__u32 chosen; /* the copies that md has made so far */
	__u32 array;
	__u32 array_bytes;
};

struct write_set {
	__u64 keys[SET_WAYS];
	struct mirrored_write writes[SET_WAYS];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1 << WRITE_SET_BITS);
	__type(key, __u32);
	__type(value, struct write_set);
} writes SEC(".maps");

static __always_inline struct write_set *find_write_set(__u64 key)
{
	__u32 index = set_index(key, WRITE_SET_BITS);

	return bpf_map_lookup_elem(&writes, &index);
}

static __always_inline struct mddev *mddev_of(const void *private)
{
	return level == 1 ? BPF_CORE_READ((struct r1bio *)private, mddev)
			  : BPF_CORE_READ((struct r10bio *)private, mddev);
}

/*
 * The array that `private` is an r1bio or r10bio of, or NULL. Partitions, multipath and other
 * levels remap bios too, and then these reads give garbage, which fails one of the two comparisons.
 */
static __always_inline struct gendisk *array_of(const void *private, __u32 from_device)
{
	struct mddev *mddev = mddev_of(private);
	struct gendisk *disk;

	/* A load from a number that is no kernel address can trap, which is slow. */
	if ((__u64)mddev >> 60 != 0xf || BPF_CORE_READ(mddev, level) != level)
		return NULL;
	disk = BPF_CORE_READ(mddev, gendisk);
	if ((BPF_CORE_READ(disk, major) << MINORBITS | BPF_CORE_READ(disk, first_minor)) !=
	    (int)from_device)
		return NULL;
	return disk;
}

/* The bio that md cloned this one from, or NULL. From 7.2 a clone's bi_private is not set. */
static __always_inline const struct bio *original_of_clone(const struct bio *bio,
							   const struct mddev *mddev)
{
	const struct md_io_clone *clone;

	if (!bpf_core_type_exists(struct md_io_clone))
		return NULL;
	clone = (const void *)bio - bpf_core_field_offset(struct md_io_clone, bio_clone);
	return BPF_CORE_READ(clone, mddev) == mddev ? BPF_CORE_READ(clone, orig_bio) : NULL;
}

/* The array's own bio, if this is the first of its pieces to be passed on. */
static __always_inline struct bio_start *claim_origin(const void *private)
{
	const struct bio *bio = level == 1 ? BPF_CORE_READ((struct r1bio *)private, master_bio)
					   : BPF_CORE_READ((struct r10bio *)private, master_bio);
	const struct mddev *mddev = mddev_of(private);
	const struct bio *parent = original_of_clone(bio, mddev);

	if (parent)
		bio = parent;
	for (int i = 0; i < MAX_ANCESTORS && bio; i++) {
		struct bio_set *set = find_bio_set((__u64)bio);
		__u64 way = set ? set_find(set->bios, (__u64)bio) : SET_WAYS;

		if (set && way < SET_WAYS) {
			if (set->starts[way].has_reached_member)
				return NULL;
			set->starts[way].has_reached_member = true;
			return &set->starts[way];
		}
		parent = original_of_clone(bio, mddev);
		bio = parent ? parent : parent_of_piece(bio);
	}
	count_lost(LOST_NO_MIRROR, 1);
	return NULL;
}

static __always_inline void record_wait(__u32 array, enum op op, __u64 arrival_ns, __u32 bytes)
{
	struct detail_key key = {
		.diskseq = array,
		.stage = SERIES_MD_WAIT,
		.op = op,
		.queue = ANY_QUEUE,
		.shard = this_shard(),
	};
	struct live_histogram *histogram = series_histogram(&key);

	if (histogram)
		record_span(histogram, arrival_ns, bpf_ktime_get_ns(), bytes);
}

static __always_inline struct detail_key member_key(__u32 array, enum stage series,
						    const struct bio *bio)
{
	return (struct detail_key){
		.diskseq = array,
		.stage = series,
		.queue = ANY_QUEUE,
		.owner = bio->bi_bdev->bd_disk->diskseq,
	};
}

/* 1 if a kernel pointer is stored there, or 0. A comparison would double the verifier's work. */
static __always_inline __u32 is_set(__u64 address)
{
	return read_word((const void *)address) >> 63;
}

/* Keeps the compiler from counting a loop down from `count`, which Linux 6.1 cannot verify. */
static __always_inline bool is_below(__u32 index, __u32 count)
{
	barrier_var(count);
	return index < count;
}

static __always_inline __u32 raid1_copies(__u64 r1bio)
{
	__u32 slots = (__u32)BPF_CORE_READ((struct r1bio *)r1bio, mddev, raid_disks), copies = 0;
	__u64 pair = r1bio + bpf_core_field_offset(struct r1bio, bios);

	if (slots > MAX_COPIES)
		return 0;
	for (__u32 i = 0; i < MAX_COPIES && is_below(i, slots); i++, pair += 2 * sizeof(void *))
		copies += is_set(pair) + is_set(pair + sizeof(void *));
	return copies;
}

static __always_inline __u32 raid10_copies(__u64 r10bio)
{
	/* The low byte has the near copies, and the next has the far ones. */
	__u32 md_layout = (__u32)BPF_CORE_READ((struct r10bio *)r10bio, mddev, layout);
	__u32 slots = (md_layout & 0xff) * (md_layout >> 8 & 0xff), copies = 0;
	__u64 slot = r10bio + bpf_core_field_offset(struct r10bio, devs);

	if (slots > MAX_COPIES)
		return 0;
	for (__u32 i = 0; i < MAX_COPIES && is_below(i, slots);
	     i++, slot += bpf_core_type_size(struct r10dev))
		copies += is_set(slot + bpf_core_field_offset(struct r10dev, bio)) +
			  is_set(slot + bpf_core_field_offset(struct r10dev, repl_bio));
	return copies;
}

/*
 * How many copies md is about to make, or 0 if there are too many to count. md marks them all
 * before it makes the first: one for each member, and one for each replacement. Counting them as
 * they are made would be wrong, because md's thread can send the first, and that can end, before
 * the second exists. Global, so that it is verified once.
 */
__noinline __u32 planned_copies(__u64 private)
{
	return level == 1 ? raid1_copies(private) : raid10_copies(private);
}

static __always_inline void add_copy(__u64 private, __u32 array, __u64 sector)
{
	struct write_set *set = find_write_set(private);
	__u64 way = set ? set_find(set->keys, private) : SET_WAYS;
	bool is_first = way >= SET_WAYS;
	struct mirrored_write *write;

	if (set && is_first)
		way = set_claim(set->keys, private);
	if (!set || way >= SET_WAYS)
		return; /* counted when it ends */
	write = &set->writes[way];

	/* md has reused its structure, so the end of an earlier write went unseen. */
	if (!is_first && (write->chosen >= write->copies || write->sector != sector)) {
		count_lost(LOST_NO_MIRROR, 1);
		is_first = true;
	}
	if (is_first) {
		struct bio_start *origin = claim_origin((const void *)private);
		__u32 copies = planned_copies(private);

		if (!copies) {
			set_release(&set->keys[way]);
			return;
		}
		*write = (struct mirrored_write){
			.sector = sector,
			.unfinished = copies,
			.copies = copies,
			.array = array,
			.arrival_ns = origin ? origin->start_ns : 0,
			.array_bytes = origin ? origin->bytes : 0,
		};
	}
	write->chosen++;
}

static __always_inline __u64 private_of(const struct bio *bio)
{
	return address_of(bio->bi_private);
}

/* md has chosen a member. A read goes there at once; a write may yet wait for the bitmap. */
TRACEPOINT_PROGRAM(block_bio_remap, member_chosen, struct bio *bio, __u32 from_device, __u64 sector)
{
	enum op op = op_of(bio->bi_opf);
	__u64 private = private_of(bio);
	struct gendisk *array =
		op <= OP_WRITE ? array_of((const void *)private, from_device) : NULL;
	union disk_entry disk;

	if (!array)
		return 0;
	disk = find_disk(BPF_CORE_READ(array, diskseq));
	if (!(disk.flags & DISK_TRACED))
		return 0;
	if (op == OP_WRITE) {
		add_copy(private, disk.diskseq, sector);
	} else {
		struct detail_key key = member_key(disk.diskseq, SERIES_MEMBER_READ, bio);
		struct bio_start *origin = claim_origin((const void *)private);

		count_event(&key, bio->bi_iter.bi_size);
		if (origin)
			record_wait(disk.diskseq, OP_READ, origin->start_ns, origin->bytes);
	}
	return 0;
}

TRACEPOINT_PROGRAM(block_bio_queue, member_reached, struct bio *bio)
{
	__u64 private = op_of(bio->bi_opf) == OP_WRITE ? private_of(bio) : 0, way, arrival_ns;
	struct write_set *set = private ? find_write_set(private) : NULL;

	way = set ? set_find(set->keys, private) : SET_WAYS;
	if (!set || way >= SET_WAYS)
		return 0;
	arrival_ns = __sync_lock_test_and_set(&set->writes[way].arrival_ns, 0);
	if (arrival_ns)
		record_wait(set->writes[way].array, OP_WRITE, arrival_ns,
			    set->writes[way].array_bytes);
	return 0;
}

static __always_inline bool is_of_traced_array(const void *private)
{
	struct mddev *mddev = mddev_of(private);

	return find_disk(BPF_CORE_READ(mddev, gendisk, diskseq)).flags & DISK_TRACED;
}

/* On raid1_end_write_request or raid10_end_write_request. Copies can end on two CPUs at once. */
FUNCTION_PROGRAM("fentry", member_finished, struct bio *bio)
{
	__u64 now = bpf_ktime_get_ns(), private = private_of(bio), way, previous_ns;
	struct write_set *set = find_write_set(private);
	struct mirrored_write *write;
	struct live_histogram *histogram;
	struct detail_key key;
	bool is_mirrored;

	if (!set || op_of(bio->bi_opf) != OP_WRITE)
		return 0;
	way = set_find(set->keys, private);
	if (way >= SET_WAYS) {
		if (is_of_traced_array((const void *)private))
			count_lost(LOST_NO_MIRROR, 1);
		return 0;
	}
	write = &set->writes[way];
	is_mirrored = write->copies > 1;
	key = member_key(write->array, SERIES_MEMBER_WRITE, bio);
	if (is_mirrored)
		count_event(&key, 0);

	previous_ns = __sync_lock_test_and_set(&write->last_end_ns, now);
	if (__sync_fetch_and_add(&write->unfinished, -1) != 1)
		return 0;
	set_release(&set->keys[way]);
	key.stage = SERIES_MEMBER_LAST;
	histogram = is_mirrored ? series_histogram(&key) : NULL;
	if (histogram)
		record_span(histogram, previous_ns && previous_ns < now ? previous_ns : now, now,
			    0);
	return 0;
}
