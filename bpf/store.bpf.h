/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* The programs' side of the store. The loader gives every object the same maps, by name. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "set.bpf.h"
#include "store.h"

#define unlikely(condition) __builtin_expect(!!(condition), 0)

char LICENSE[] SEC("license") = "Dual MIT/GPL";

const volatile struct store_layout layout = { 0 };

#include "direct_read.bpf.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, DIRECTORY_SETS);
	__type(key, __u32);
	__type(value, struct directory_set);
} directory SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, MAX_DISKS);
	__type(key, __u32);
	__type(value, struct page_extent);
} extents SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, MAX_CHUNKS);
	__type(key, __u32);
	__array(
		values, struct {
			__uint(type, BPF_MAP_TYPE_ARRAY);
			__uint(map_flags, BPF_F_MMAPABLE);
			__uint(max_entries, CHUNK_PAGES);
			__uint(key_size, sizeof(__u32));
			__uint(value_size, sizeof(union store_page));
		});
} chunks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, UNKNOWN_DISK_IO_SETS);
	__type(key, __u32);
	__type(value, struct unknown_disk_io_set);
} unknown_disk_io SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, LOST_COUNT);
	__type(key, __u32);
	__type(value, __u64);
} lost SEC(".maps");

/* Atomic even in per-CPU memory: several programs share a counter and interrupt one another. */
static __always_inline void add(__u64 *counter, __u64 amount)
{
	__sync_fetch_and_add(counter, amount);
}

/* Subtracts 1 from a shared signed count if it is positive, and says whether it did. */
#define TAKE_ONE(count)  \
	(*(count) > 0 && \
	 (__sync_fetch_and_add(count, -1) > 0 || (__sync_fetch_and_add(count, 1), false)))

static __always_inline void count_lost(enum lost reason, __u64 amount)
{
	__u32 key = reason;
	__u64 *counter = bpf_map_lookup_elem(&lost, &key);

	if (counter)
		add(counter, amount);
}

/* Known to the verifier, which removes the code of whatever is off. */
static __always_inline bool is_on(__u32 stage_or_feature)
{
	return layout.features & BIT(stage_or_feature);
}

/* The verifier forbids arithmetic on a typed pointer, but treats a negated pointer as a number. */
static __always_inline __u64 address_of(const void *pointer)
{
	__u64 address = (__u64)pointer;

	asm("%0 = -%0" : "+r"(address));
	return -address;
}

static __always_inline bool is_zone_append(__u32 op)
{
	if (bpf_core_enum_value_exists(enum req_op, REQ_OP_ZONE_APPEND))
		return op == bpf_core_enum_value(enum req_op, REQ_OP_ZONE_APPEND);
	return bpf_core_enum_value_exists(enum req_opf, REQ_OP_ZONE_APPEND___before_6_0) &&
	       op == bpf_core_enum_value(enum req_opf, REQ_OP_ZONE_APPEND___before_6_0);
}

static __always_inline enum op op_of(__u32 kernel_flags)
{
	__u32 op = kernel_flags & REQ_OP_MASK;

	if (unlikely(op >= OP_OTHER))
		return is_zone_append(op) ? OP_WRITE : OP_OTHER;
	return op;
}

/* Returns an empty entry for a disk that user space has not seen yet. */
static __always_inline union disk_entry find_disk(__u64 diskseq)
{
	__u32 key = diskseq % DIRECTORY_SETS;
	struct directory_set *set = bpf_map_lookup_elem(&directory, &key);
	union disk_entry entry = { 0 };

	if (!set)
		return entry;
#pragma unroll
	for (int way = 0; way < DIRECTORY_WAYS; way++) {
		entry.word = *(volatile __u64 *)&set->entries[way];
		if (entry.diskseq == (__u32)diskseq)
			return entry;
	}
	entry.word = 0;
	return entry;
}

/* The pages of a traced disk, or NULL. */
static __always_inline const struct page_extent *disk_pages(union disk_entry entry)
{
	__u32 key = entry.extent;

	return entry.flags & DISK_TRACED ? bpf_map_lookup_elem(&extents, &key) : NULL;
}

static __always_inline union store_page *find_page(const struct page_extent *pages, __u32 page)
{
	__u32 place = pages->first + page, number = place / CHUNK_PAGES;
	void *chunk;

	if (unlikely(page >= pages->count))
		return NULL;
	chunk = bpf_map_lookup_elem(&chunks, &number);
	place %= CHUNK_PAGES;
	return chunk ? bpf_map_lookup_elem(chunk, &place) : NULL;
}

/*
 * Returns a way for an I/O that begins, or SET_WAYS if the set is full. If the address is still in
 * the set, the completion of the previous I/O there was missed.
 */
static __always_inline __u64 claim_start(__u64 *addresses, __u64 address)
{
	__u64 way;

	if (!addresses[0] && !set_uses_later_ways(addresses))
		return set_claim(addresses, address);
	way = set_find(addresses, address);
	if (unlikely(way < SET_WAYS))
		count_lost(LOST_NO_COMPLETION, 1);
	else
		way = set_claim(addresses, address);
	return way;
}

/* Only user space can tell whether an unknown disk was wanted, and so whether this is a loss. */
static __always_inline void count_unknown_disk_io(__u64 diskseq)
{
	__u32 key = diskseq % UNKNOWN_DISK_IO_SETS;
	struct unknown_disk_io_set *set = bpf_map_lookup_elem(&unknown_disk_io, &key);
	__u64 way = set ? set_find_or_claim(set->diskseq, diskseq) : SET_WAYS;

	if (set && way < SET_WAYS)
		add(&set->count[way], 1);
	else
		count_lost(LOST_UNREGISTERED, 1);
}

/* A bucket overflows only if user space has been stopped for 2^31 of its samples. */
static __always_inline void add_to_bucket(struct live_histogram *histogram, __u64 ns, __u32 count)
{
	__u64 bucket = bucket_of_ns(ns);

	barrier_var(bucket); /* or clang drops the check that the verifier needs */
	if (bucket < BUCKET_COUNT &&
	    unlikely(__sync_fetch_and_add(&histogram->buckets[bucket], count) > ~count))
		count_lost(LOST_NO_ROW, 1ULL << 32);
}

/* Returns false, having counted the loss, if the clock ran backwards between the two readings. */
static __always_inline bool record_span(struct live_histogram *histogram, __u64 start_ns,
					__u64 end_ns, __u64 bytes)
{
	if (unlikely(end_ns < start_ns)) {
		count_lost(LOST_NEGATIVE_SPAN, 1);
		return false;
	}
	add_to_bucket(histogram, end_ns - start_ns, 1);
	add(&histogram->sum_ns, end_ns - start_ns);
	add(&histogram->bytes, bytes);
	return true;
}
