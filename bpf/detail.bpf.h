/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* The programs' side of the detail rows. */
#pragma once

#include "detail_maps.bpf.h"
#include "detail_name.bpf.h"

#include <bpf/bpf_core_read.h>

/* An object can have further names copied when it adds a row. */
#ifndef COPY_MORE_NAMES
#define COPY_MORE_NAMES(row, sources)
#endif

static __always_inline union detail_row *detail_row(__u32 row)
{
	return bpf_map_lookup_elem(&details, &row);
}

static __always_inline struct live_histogram *detail_histogram(__u32 row)
{
	return (struct live_histogram *)detail_row(row);
}

static __always_inline __u16 this_shard(void)
{
	return bpf_get_smp_processor_id() % DETAIL_SHARDS;
}

/* If two CPUs add the same key at once, the loser frees its row and uses the winner's. */
static __always_inline void add_detail(const struct detail_key *key,
				       const struct name_sources *names)
{
	union detail_row *header = detail_row(0), *row;
	bool is_split = key->stage < STAGE_COUNT && key->owner != ANY_OWNER;
	__u32 number = NO_DETAIL, spare = is_split ? layout.reserved_details : 0;

	/* Check for room first, or every I/O without a row would take the free list's lock. */
	if (!header || !detail_row(FIRST_FREE_DETAIL + (__u32)header->rows_in_use + spare))
		return;
	if (bpf_map_pop_elem(&free_details, &number))
		number = FIRST_FREE_DETAIL + (__u32)__sync_fetch_and_add(&header->rows_taken, 1);
	row = detail_row(number);
	if (!row)
		return;
	row->key = *key;
	copy_names(number, names);
	COPY_MORE_NAMES(number, names);
	if (bpf_map_update_elem(&detail_index, key, &number, BPF_NOEXIST)) {
		bpf_map_push_elem(&free_details, &number, BPF_ANY);
		return;
	}
	add(&header->rows_in_use, 1);
	if (is_on(STAGE_FILE) && is_limited_file_row(key))
		add(&header->file_rows[file_rows_index(key)], 1);
}

union key_words {
	struct detail_key key;
	__u64 words[sizeof(struct detail_key) / sizeof(__u64)];
};

static __always_inline __u32 cache_index(const union key_words *key)
{
	__u64 hash = 0;

#pragma unroll
	for (__u32 i = 0; i < sizeof(key->words) / sizeof(__u64); i++)
		hash = (hash + key->words[i]) * GOLDEN_RATIO;
	return (__u32)(hash >> (64 - DETAIL_CACHE_BITS));
}

static __always_inline bool has_key(const union detail_row *row, const union key_words *key)
{
	const union key_words *own = (const union key_words *)&row->key;
	__u64 differs = 0;

#pragma unroll
	for (__u32 i = 0; i < sizeof(key->words) / sizeof(__u64); i++)
		differs |= own->words[i] ^ key->words[i];
	return !differs;
}

/* Returns the key's row, or NO_DETAIL if it has none yet. Global, so that it is verified once. */
__noinline __u32 known_detail(const struct detail_key *key)
{
	const __u32 zero = 0, *indexed;
	struct detail_cache *cache = bpf_map_lookup_elem(&detail_cache, &zero);
	const union detail_row *row;
	volatile __u16 *entry;
	union key_words own;
	__u32 cached, number;

	if (!key || !cache)
		return NO_DETAIL;
	own.key = *key; /* on 6.1 a map's key cannot be in an argument */
	entry = &cache->rows[cache_index(&own)];
	cached = *entry;
	row = detail_row(cached);
	if (cached != NO_DETAIL && row && has_key(row, &own))
		return cached;
	indexed = bpf_map_lookup_elem(&detail_index, &own);
	if (!indexed)
		return NO_DETAIL;
	number = *(const volatile __u32 *)indexed;
	if (cached == NO_DETAIL)
		*entry = (__u16)number;
	return number;
}

/* Global, so that it is verified once. */
__noinline __u32 make_detail(const struct detail_key *key, const struct name_sources *names)
{
	struct detail_key own;
	const __u32 *row;

	if (!key || !names)
		return NO_DETAIL;
	own = *key;
	add_detail(&own, names);
	row = bpf_map_lookup_elem(&detail_index, &own);
	if (row)
		return *row;
	count_lost(LOST_NO_ROW, 1);
	return NO_DETAIL;
}

/* Returns the key's row, or NO_DETAIL if there is no room. */
static __always_inline __u32 find_named_detail(const struct detail_key *key,
					       const struct name_sources *names)
{
	const __u32 row = known_detail(key);

	return unlikely(row == NO_DETAIL) ? make_detail(key, names) : row;
}

static __always_inline __u32 find_detail(const struct detail_key *key)
{
	const __u32 row = known_detail(key);

	return unlikely(row == NO_DETAIL) ? make_detail(key, &(struct name_sources){ 0 }) : row;
}

/* For the collectors, which have no other row to fall back on. May be NULL. */
static __always_inline struct live_histogram *series_histogram(const struct detail_key *key)
{
	__u32 row = find_detail(key);

	return row == NO_DETAIL ? NULL : detail_histogram(row);
}

/* For a series that has no duration. */
static __always_inline void count_event(const struct detail_key *key, __u32 bytes)
{
	struct live_histogram *histogram = series_histogram(key);

	if (!histogram)
		return;
	add_to_bucket(histogram, 0, 1);
	if (bytes)
		add(&histogram->bytes, bytes);
}

/* Powers of two from 512 bytes, without a branch for the verifier to follow. */
static __always_inline __u8 size_class_of(__u32 bytes)
{
	__u64 rest = ((__u64)bytes - 1) >> 9, class = SIZE_CLASS_EMPTY + 1;

	if (!bytes)
		return SIZE_CLASS_EMPTY;
#pragma unroll
	for (__u64 bits = 16; bits; bits /= 2) {
		__u64 step = (((1ULL << bits) - 1 - rest) >> 63) * bits;

		class += step;
		rest >>= step;
	}
	return (__u8)(class + rest);
}

/* The cgroup that owns the bio. The task that runs at its completion is unrelated. */
static __always_inline const struct blkcg_gq *blkg_of(const struct bio *bio)
{
	return bio && bpf_core_field_exists(bio->bi_blkg) ? bio->bi_blkg : NULL;
}

static __always_inline __u64 cgroup_of(const struct bio *bio)
{
	const struct blkcg_gq *group = blkg_of(bio);

	return group ? group->blkcg->css.cgroup->kn->id : 0;
}

/* A piece that was split off points to its parent, on the same device. NULL for other bios. */
static __always_inline const struct bio *parent_of_piece(const struct bio *bio)
{
	const struct bio *parent = BPF_CORE_READ(bio, bi_private);

	return BPF_CORE_READ(parent, bi_bdev) == BPF_CORE_READ(bio, bi_bdev) ? parent : NULL;
}

/* Global, so that it is verified once. That is why the bio is passed as a number. */
__noinline __u32 is_background(__u64 bio_address)
{
	const struct bio *bio = (const struct bio *)bio_address, *parent;
	__u32 zero = 0;
	struct background_ends *ends = bpf_map_lookup_elem(&background_ends, &zero);
	__u64 end;

	/* Before 6.8 it is verified even if nothing calls it, and lockdown forbids its reads. */
	if (!is_on(FEATURE_BACKGROUND) || !ends || !bio)
		return false;
	/* A drive with a small transfer limit splits even a resync's bios. */
	parent = parent_of_piece(bio);
	if (parent)
		bio = parent;
	end = (__u64)BPF_CORE_READ(bio, bi_end_io);
	return end && set_find(ends->addresses, end) < SET_WAYS;
}

/* Completes the key with what the user asked to split by. NO_DETAIL if that is nothing. */
static __always_inline __u32 split_detail(struct detail_key *key, const struct bio *bio,
					  __u32 bytes)
{
	struct name_sources names = { 0 };
	__u32 row = NO_DETAIL;

	if (is_on(FEATURE_BY_SIZE))
		key->size_class = size_class_of(bytes);
	if (is_on(FEATURE_BY_CGROUP)) {
		key->owner = cgroup_of(bio);
		names.blkg = address_of(blkg_of(bio));
	}
	if (is_on(FEATURE_BY_SIZE) || is_on(FEATURE_BY_CGROUP))
		row = find_named_detail(key, &names);
	if (row != NO_DETAIL || !key->is_background)
		return row;
	key->size_class = 0;
	key->owner = ANY_OWNER;
	return find_detail(key);
}
