/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* Every bio from its arrival at a device to its end, with who submitted it and from where. */
#pragma once

#include "why_report.bpf.h"

#define MAX_BIOS_PER_REQUEST 256
#define REQUEST_FLAG(flags, name) \
	((flags) >> bpf_core_enum_value(enum req_flag_bits, __REQ_##name) & 1)

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1 << WHY_BIO_SET_BITS);
	__type(key, __u32);
	__type(value, struct why_bio_set);
} why_bios SEC(".maps");

/* The last write that this CPU passed on. Only a hint: its slot is checked before it is used. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} last_copy SEC(".maps");

struct bio_place {
	__u64 *key; /* NULL if there is no such bio */
	struct bio_record *slot;
};

static __always_inline struct bio_place place_bio(__u64 address, bool may_claim)
{
	__u32 index = set_index(address, WHY_BIO_SET_BITS);
	struct why_bio_set *set = bpf_map_lookup_elem(&why_bios, &index);
	__u64 way;

	if (!set)
		return (struct bio_place){ 0 };
	way = set_way(set->keys, address, may_claim);
	if (way >= SET_WAYS)
		return (struct bio_place){ 0 };
	return (struct bio_place){ &set->keys[way], &set->slots[way] };
}

static __always_inline void free_bio(struct bio_place place)
{
	place.slot->vector = 0;
	place.slot->queued_ns = 0;
	place.slot->throttled_ns = 0;
	place.slot->from_device = 0;
	set_release(place.key);
}

static __always_inline __u8 flags_of(__u32 kernel_flags)
{
	return (__u8)(REQUEST_FLAG(kernel_flags, SYNC) * BIO_IS_SYNC |
		      REQUEST_FLAG(kernel_flags, META) * BIO_IS_METADATA |
		      REQUEST_FLAG(kernel_flags, IDLE) * BIO_IS_IDLE |
		      (REQUEST_FLAG(kernel_flags, FUA) | REQUEST_FLAG(kernel_flags, PREFLUSH)) *
			      BIO_FLUSHES);
}

static __always_inline __u32 number_of_disk(const struct gendisk *disk)
{
	return (__u32)(disk->major << MINORBITS | disk->first_minor);
}

/* Whether the slot was made for this bio, on its way to a device, or is left from an earlier one.
 */
static __always_inline bool awaits(const struct bio_record *slot, const struct bio *bio)
{
	return !slot->queued_ns && (slot->from_device || slot->throttled_ns) &&
	       slot->vector == address_of(bio->bi_io_vec) && slot->bytes == bio->bi_iter.bi_size;
}

static __always_inline void reset_bio(struct bio_record *slot, const struct bio *bio)
{
	*slot = (struct bio_record){ .vector = address_of(bio->bi_io_vec),
				     .bytes = bio->bi_iter.bi_size };
}

/* `own` is the thread's slot, if it has one. Only its outermost bio is noted. */
static __always_inline void follow_thread(const struct task_struct *task,
					  struct operation_slot *own, const struct bio_record *slot,
					  const struct bio *bio)
{
	if (address_of(task->bio_list))
		return;
	if (!own)
		own = place_operation(address_of(task), true).slot;
	if (!own)
		return;
	if (own->tid != (__u32)task->pid || own->kind != KIND_THREAD)
		*own = (struct operation_slot){ .task = address_of(task),
						.tid = (__u32)task->pid,
						.kind = KIND_THREAD };
	own->start_ns = slot->queued_ns ? slot->queued_ns : slot->throttled_ns;
	own->target = address_of(bio);
	own->device = slot->device;
	own->from_device = task->flags & PF_WQ_WORKER ? 0 : slot->from_device;
}

static __always_inline bool is_jbd2(const struct task_struct *task)
{
	return task->comm[0] == 'j' && task->comm[1] == 'b' && task->comm[2] == 'd' &&
	       task->comm[3] == '2';
}

/* After io.max has kept a bio, another task sends it on. Its owner then stays. */
static __always_inline void note_submitter(struct bio_record *slot, const struct bio *bio,
					   bool keeps_owner)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	const __u64 command = target_key_of(task, true);
	struct operation_place own = { 0 };
	const __u64 key = command ? command : operation_key_of(task, &own);
	const bool is_thread = (task->flags & PF_KTHREAD) && (!key || key == address_of(task));

	if (is_thread)
		follow_thread(task, own.slot, slot, bio);
	if (keeps_owner)
		return;
	slot->owner = is_thread ? address_of(task) : key;
	slot->pid = key && !command && !is_thread ? (__u32)task->tgid : 0;
	if (is_thread)
		slot->flags |= BIO_FROM_THREAD | (is_jbd2(task) ? BIO_FROM_JBD2 : 0);
}

static __always_inline void describe_bio(struct bio_record *slot, const struct bio *bio)
{
	const enum op op = op_of(bio->bi_opf);

	slot->op = op == OP_WRITE && !slot->bytes ? OP_FLUSH : op;
	slot->flags |= flags_of(bio->bi_opf);
	slot->device = number_of_disk(bio->bi_bdev->bd_disk);
	slot->sector = bio->bi_iter.bi_sector;
	slot->unfinished_bytes = slot->bytes;
}

TRACEPOINT_PROGRAM(block_bio_queue, bio_arrived, struct bio *bio)
{
	struct bio_record *slot = place_bio(address_of(bio), true).slot;

	/* If it is slow, its request reports it. */
	if (unlikely(!slot))
		return 0;
	if (!awaits(slot, bio))
		reset_bio(slot, bio);
	describe_bio(slot, bio);
	slot->queued_ns = bpf_ktime_get_ns();
	note_submitter(slot, bio, slot->throttled_ns);
	return 0;
}

/* md makes the copies of a write one after the other. */
static __always_inline void pair_with_last_copy(struct bio_record *slot, __u64 address)
{
	__u32 zero = 0;
	__u64 *last = bpf_map_lookup_elem(&last_copy, &zero), other_address;
	struct bio_record *other;

	if (!last)
		return;
	other_address = *last;
	*last = address;
	other = other_address && other_address != address ? place_bio(other_address, false).slot
							  : NULL;
	if (!other || other->from_device != slot->from_device ||
	    other->from_sector != slot->from_sector || other->vector != slot->vector)
		return;
	other->mirror = address;
	slot->mirror = other_address;
}

TRACEPOINT_PROGRAM(block_bio_remap, bio_passed_on, struct bio *bio, __u32 from_device,
		   __u64 from_sector)
{
	struct bio_record *slot;

	/* From a partition to its disk. */
	if (from_device == bio->bi_bdev->bd_dev)
		return 0;
	slot = place_bio(address_of(bio), true).slot;
	/* NVMe multipath passes on the bio itself. */
	if (!slot || (slot->queued_ns && slot->device == from_device))
		return 0;
	reset_bio(slot, bio);
	slot->from_device = from_device;
	slot->from_sector = from_sector;
	if (op_of(bio->bi_opf) == OP_WRITE && slot->bytes)
		pair_with_last_copy(slot, address_of(bio));
	return 0;
}

/* io.max does not put the submitter to sleep: it keeps the bio, and a worker sends it later. */
FUNCTION_PROGRAM("fexit/__blk_throtl_bio", bio_throttled, struct bio *bio, __u8 is_kept)
{
	struct bio_record *slot = is_kept ? place_bio(address_of(bio), true).slot : NULL;

	if (!slot)
		return 0;
	if (slot->queued_ns && slot->vector == address_of(bio->bi_io_vec)) {
		slot->flags |= BIO_THROTTLED_AGAIN;
	} else {
		if (!awaits(slot, bio) || slot->throttled_ns)
			reset_bio(slot, bio);
		describe_bio(slot, bio);
		slot->throttled_ns = bpf_ktime_get_ns();
		note_submitter(slot, bio, false);
	}
	slot->cgroup = cgroup_of_bio(address_of(bio));
	return 0;
}

/*
 * When the bio's request went to the driver. A hook for that would cost
 * every I/O. The kernel has a timestamp with wbt, kyber and bfq. Otherwise the time follows from
 * the request's timeout to within a tick, and the doubtful part counts as the drive's.
 */
static __always_inline __u64 issue_ns_of(const struct request *rq, const struct bio_record *bio,
					 __u64 now)
{
	const __u64 stamp_ns = BPF_CORE_READ(rq, io_start_time_ns);
	const __u64 deadline = BPF_CORE_READ(rq, deadline), timeout = BPF_CORE_READ(rq, timeout);
	__u64 longest_ns = (bpf_jiffies64() - (deadline - timeout) + 1) * settings.tick_ns;
	__u64 issue_ns = BPF_CORE_READ(rq, part) ? BPF_CORE_READ(rq, start_time_ns) : 0;

	if (issue_ns < bio->queued_ns)
		issue_ns = bio->queued_ns;
	/* It waits for flush commands, which are not its own request. */
	if (bio->flags & BIO_FLUSHES)
		return issue_ns;
	if (stamp_ns >= issue_ns)
		return stamp_ns;
	if (!deadline)
		return now; /* it failed before it was issued */
	/* A timeout that has been extended tells nothing. */
	if (now - issue_ns > longest_ns && now - issue_ns < timeout * settings.tick_ns)
		issue_ns = now - longest_ns;
	return issue_ns;
}

/* `rq` is 0 unless a request ends it. Global, so that it is verified once. */
__noinline __u32 report_bio(struct bio_record *record, __u64 address, __u64 rq, __u64 now)
{
	const struct request *request = (const struct request *)rq;
	enum limit_kind kind;

	if (!record)
		return 0;
	kind = now - (record->throttled_ns ? record->throttled_ns : record->queued_ns) >
			       settings.over_ns / 2
		       ? LIMIT_LONG_BIOS
		       : LIMIT_SHORT_BIOS;
	if (!is_within_limit(kind, record->device, now))
		return 0;
	record->type = RECORD_BIO;
	record->end_ns = now;
	if (!record->cgroup)
		record->cgroup = cgroup_of_bio(address);
	if (rq) {
		record->issued_ns = issue_ns_of(request, record, now);
		record->diskseq = BPF_CORE_READ(request, q, disk, diskseq);
	}
	if (bpf_ringbuf_output(&why_records, record, sizeof(*record), BPF_RB_NO_WAKEUP))
		note_refusal(kind, record->device, now);
	return 0;
}

static __always_inline void end_bio(struct bio_place place, __u64 rq, __u64 now)
{
	struct bio_record *slot = place.slot, *mirror;
	const __u64 address = *place.key;
	const __u64 start_ns = slot->throttled_ns ? slot->throttled_ns : slot->queued_ns;

	mirror = slot->mirror && !slot->mirror_ns ? place_bio(slot->mirror, false).slot : NULL;
	if (mirror && mirror->mirror == address) {
		mirror->mirror_device = slot->device;
		mirror->mirror_ns = (now - start_ns) | 1;
	}
	if (unlikely(now > start_ns + settings.floor_ns))
		report_bio(slot, address, rq, now);
	free_bio(place);
}

/* For a bio that began before the trace, or had no room. Global, so that it is verified once. */
__noinline __u32 report_unknown_bio(__u64 address, __u64 rq, __u64 now)
{
	const struct request *request = (const struct request *)rq;
	const struct bio *bio = (const struct bio *)address;
	const struct gendisk *disk = BPF_CORE_READ(request, q, disk);
	const __u32 kernel_flags = BPF_CORE_READ(bio, bi_opf);
	struct bio_record record = { 0 };

	if (BPF_CORE_READ(request, part))
		record.queued_ns = BPF_CORE_READ(request, start_time_ns);
	if (!record.queued_ns || now <= record.queued_ns + settings.floor_ns)
		return 0;
	record.bytes = BPF_CORE_READ(request, __data_len);
	record.op = op_of(kernel_flags);
	if (record.op == OP_WRITE && !record.bytes)
		record.op = OP_FLUSH;
	record.flags = flags_of(kernel_flags) | BIO_BEGAN_EARLIER;
	record.device =
		(__u32)(BPF_CORE_READ(disk, major) << MINORBITS | BPF_CORE_READ(disk, first_minor));
	return report_bio(&record, address, rq, now);
}

/* A piece that was split off has no slot. It points to the bio that has, and shares its pages. */
static __always_inline struct bio_place find_whole_bio(__u64 address)
{
	const struct bio *piece = (const struct bio *)address;
	const struct bio_place none = { 0 };
	struct bio_place place = place_bio(address, false);
	__u64 parent;

	if (place.key && place.slot->queued_ns)
		return place;
	if (place.key)
		free_bio(place); /* made when the piece was passed on */
	parent = (__u64)BPF_CORE_READ(piece, bi_private);
	place = parent ? place_bio(parent, false) : none;
	return place.key && place.slot->queued_ns &&
			       place.slot->vector == (__u64)BPF_CORE_READ(piece, bi_io_vec)
		       ? place
		       : none;
}

/* Returns whether the bio was known. */
static __always_inline bool end_bio_bytes(__u64 address, __u64 rq, __u64 now, __u32 bytes)
{
	const struct bio_place place = find_whole_bio(address);

	if (!place.key)
		return false;
	/* A flush sequence ends its write a second time, with no bytes. */
	if (!bytes || place.slot->unfinished_bytes == bytes ||
	    __sync_fetch_and_add(&place.slot->unfinished_bytes, -bytes) <= bytes)
		end_bio(place, rq, now);
	return true;
}

/* Global, so that it is verified once. */
__noinline __u32 end_merged_bio_bytes(__u64 address, __u64 rq, __u64 now, __u32 bytes)
{
	return end_bio_bytes(address, rq, now, bytes);
}

/* Returns whether any of them was known. */
static __always_inline bool end_bios(const struct request *rq, __u32 bytes, __u64 now)
{
	const struct bio *bio = rq->bio;
	__u32 is_known = false;

	/* Most requests have one, and this saves them a call. */
	if (!bio->bi_next && bytes <= bio->bi_iter.bi_size)
		return end_bio_bytes(address_of(bio), address_of(rq), now, bytes);
	for (int i = 0; i < MAX_BIOS_PER_REQUEST; i++) {
		const __u32 size = bio->bi_iter.bi_size, part = size < bytes ? size : bytes;

		is_known |= end_merged_bio_bytes(address_of(bio), address_of(rq), now, part);
		bytes -= part;
		bio = bio->bi_next;
		if (!bio || !bytes)
			break;
	}
	return is_known;
}

/* A bio that a request ends has no block_bio_complete of its own. */
TRACEPOINT_PROGRAM(block_rq_complete, request_ended, struct request *rq, __u32 status, __u32 bytes)
{
	__u64 now;

	if (!rq->bio || rq->end_io)
		return 0;
	now = bpf_ktime_get_ns();
	if (unlikely(!end_bios(rq, bytes, now)))
		report_unknown_bio(address_of(rq->bio), address_of(rq), now);
	return 0;
}

TRACEPOINT_PROGRAM(block_bio_complete, bio_ended, struct request_queue *q, struct bio *bio)
{
	struct bio_place place;

	/* NVMe multipath reports some bios on the namespace, just before their request ends. */
	if (address_of(q->disk) != address_of(bio->bi_bdev->bd_disk))
		return 0;
	place = place_bio(address_of(bio), false);
	if (place.key && place.slot->queued_ns)
		end_bio(place, 0, bpf_ktime_get_ns());
	else if (place.key)
		free_bio(place);
	return 0;
}
