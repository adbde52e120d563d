/* SPDX-License-Identifier: MIT */
/* One disk's histograms and slots, in an extent of the pool. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/snapshot.h"
#include "sys/disk.h"
#include "trace/pool.h"

#define CACHE_LINE_BYTES 64

struct pages;

/* What the pages of all disks have in common. It outlives them. */
struct page_source {
	struct pool *pool;
	struct store_layout layout;
	uint32_t reported_stages;
	uint32_t cpus;
};

typedef void histogram_visitor(void *context, const struct row_key *key,
			       const struct histogram *histogram);

/* Fails as pool_take() does. */
int pages_make(const struct page_source *source, const struct disk *disk, struct pages **pages);
/* The directory entry that leads the BPF programs to the pages, without its diskseq and flags. */
union disk_entry pages_entry(const struct pages *pages);

/* Whether the pages have room for all of the disk's queues and tags. */
bool pages_fit(const struct pages *pages, const struct disk *disk);
/* The pages of a hardware queue, or of an array's CPU. NULL after the last. */
union store_page *pages_lane(const struct pages *pages, uint32_t lane);
/* A queue's start times, by tag. Returns how many there are. */
uint32_t pages_slots(const struct pages *pages, uint32_t queue, const volatile __u64 **slots);
/* Calls `visit` for each written histogram of a set of stages. */
void pages_visit(const struct pages *pages, uint32_t stages, histogram_visitor *visit,
		 void *context);
void pages_read(const struct pages *pages, uint32_t by, struct snapshot *into);
/* Moves counts out of the buckets that are half full. */
void pages_drain(struct pages *pages, struct snapshot *into);
/*
 * For pages that were replaced or whose disk was forgotten: waits until no program uses them, adds
 * their last counts to `into`, and frees them.
 */
int pages_retire(struct pages *pages, struct snapshot *into);
/* Frees them without waiting, when the whole store is about to close. */
void pages_abandon(struct pages *pages);
