// SPDX-License-Identifier: MIT
#include "trace/pages.h"

#include <glib.h>
#include <string.h>

#include "model/names.h"
#include "trace/live_histogram.h"

/* blk-mq's limit, which is assumed where the number cannot be read. */
#define MAX_TAGS 10240U

/* A lane is a hardware queue, or for an array a CPU. */
struct geometry {
	uint32_t lanes;
	uint32_t slot_pages;
	uint32_t lane_pages;
};

struct pages {
	const struct page_source *source;
	struct row_key key;
	struct geometry geometry;
	bool is_array;
	uint32_t extent;
	union store_page *memory;
};

static struct geometry geometry_of(const struct page_source *source, const struct disk *disk)
{
	struct geometry geometry = { .lanes = disk->queues.count };
	bool has_slots = !(source->layout.features & BIT(FEATURE_LEAN));

	if (disk->kind == DISK_MD)
		return (struct geometry){ .lanes = source->cpus, .lane_pages = OP_COUNT };
	for (uint32_t i = 0; i < disk->queues.count && has_slots; i++) {
		uint32_t tags = disk->queues.items[i].tags;
		uint32_t needed =
			((tags && tags < MAX_TAGS ? tags : MAX_TAGS) - 1) / SLOTS_PER_PAGE + 1;

		if (needed > geometry.slot_pages)
			geometry.slot_pages = needed;
	}
	geometry.lane_pages = queue_pages(source->layout.histogram_pages,
					  source->layout.slot_arrays, geometry.slot_pages);
	return geometry;
}

int pages_make(const struct page_source *source, const struct disk *disk, struct pages **pages)
{
	const struct geometry geometry = geometry_of(source, disk);
	int extent = pool_take(source->pool, geometry.lanes * geometry.lane_pages);
	struct pages *made;

	if (extent < 0)
		return extent;
	made = g_new(struct pages, 1);
	*made = (struct pages){ .source = source,
				.geometry = geometry,
				.is_array = disk->kind == DISK_MD,
				.extent = (uint32_t)extent,
				.memory = pool_pages(source->pool, (uint32_t)extent) };
	row_key_set_disk(&made->key, disk);
	*pages = made;
	return 0;
}

union disk_entry pages_entry(const struct pages *pages)
{
	return (union disk_entry){ .extent = (__u16)pages->extent,
				   .slot_pages = (__u8)pages->geometry.slot_pages };
}

bool pages_fit(const struct pages *pages, const struct disk *disk)
{
	struct geometry needed = geometry_of(pages->source, disk);

	return needed.lanes <= pages->geometry.lanes &&
	       needed.slot_pages <= pages->geometry.slot_pages;
}

union store_page *pages_lane(const struct pages *pages, uint32_t lane)
{
	return lane < pages->geometry.lanes
		       ? pages->memory + (size_t)lane * pages->geometry.lane_pages
		       : NULL;
}

uint32_t pages_slots(const struct pages *pages, uint32_t queue, const volatile __u64 **slots)
{
	const union store_page *lane = pages_lane(pages, queue);

	if (!lane || !pages->geometry.slot_pages)
		return 0;
	*slots = (const volatile __u64 *)&lane[pages->source->layout.histogram_pages];
	return pages->geometry.slot_pages * SLOTS_PER_PAGE;
}

/*
 * One queue's pages are too far from the next queue's for the CPU's own prefetcher, and without
 * prefetching a reading mostly waits for memory. Neighbouring queues tend to have the same ops.
 */
static void prefetch_page(const union store_page *page, bool is_likely_written)
{
	size_t bytes = is_likely_written ? sizeof(page->histogram) : 1;

	for (size_t offset = 0; offset < bytes; offset += CACHE_LINE_BYTES)
		__builtin_prefetch((const char *)page + offset);
}

static void visit_stage(const struct pages *pages, enum stage stage, histogram_visitor *visit,
			void *context)
{
	const union store_page *lane = pages->memory + pages->source->layout.first_page[stage];
	struct row_key key = pages->key;
	struct histogram histogram;

	key.stage = stage;
	for (uint32_t i = 0; i < pages->geometry.lanes; i++, lane += pages->geometry.lane_pages) {
		const union store_page *next =
			i + 1 < pages->geometry.lanes ? lane + pages->geometry.lane_pages : lane;

		key.queue = pages->is_array ? ANY_QUEUE : (int)i;
		for (key.op = 0; key.op < OP_COUNT; key.op++) {
			bool was_written = live_histogram_was_written(&lane[key.op].histogram);

			prefetch_page(&next[key.op], was_written);
			if (!was_written)
				continue;
			live_histogram_read(&lane[key.op].histogram, &histogram);
			visit(context, &key, &histogram);
		}
	}
}

void pages_visit(const struct pages *pages, uint32_t stages, histogram_visitor *visit,
		 void *context)
{
	stages &= pages->source->reported_stages &
		  (pages->is_array ? BIT(STAGE_ARRAY) : REQUEST_STAGES);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		if (stages & BIT(stage))
			visit_stage(pages, stage, visit, context);
}

struct grouping {
	uint32_t by;
	struct snapshot *into;
};

static void add_grouped(void *context, const struct row_key *key, const struct histogram *histogram)
{
	const struct grouping *grouping = context;

	snapshot_add(grouping->into, key, grouping->by, histogram);
}

static void add_to_op(void *sums, const struct row_key *key, const struct histogram *histogram)
{
	histogram_merge((struct histogram *)sums + key->op, histogram);
}

/* Finding a row takes longer than adding to it, so the queues are added up first. */
static void read_without_queues(const struct pages *pages, uint32_t by, struct snapshot *into)
{
	struct row_key key = pages->key;

	key.queue = ANY_QUEUE;
	for (key.stage = 0; key.stage < STAGE_COUNT; key.stage++) {
		struct histogram sums[OP_COUNT];

		if (!(pages->source->reported_stages & BIT(key.stage)))
			continue;
		memset(sums, 0, sizeof(sums));
		pages_visit(pages, BIT(key.stage), add_to_op, sums);
		for (key.op = 0; key.op < OP_COUNT; key.op++)
			if (histogram_was_written(&sums[key.op]))
				snapshot_add(into, &key, by, &sums[key.op]);
	}
}

void pages_read(const struct pages *pages, uint32_t by, struct snapshot *into)
{
	if (by & BY_QUEUE)
		pages_visit(pages, ALL_STAGES, add_grouped, &(struct grouping){ by, into });
	else
		read_without_queues(pages, by, into);
}

static void drain_stage(struct pages *pages, enum stage stage, struct snapshot *into)
{
	struct row_key key = pages->key;
	struct histogram taken;

	key.stage = stage;
	for (uint32_t i = 0; i < pages->geometry.lanes; i++) {
		union store_page *lane =
			pages_lane(pages, i) + pages->source->layout.first_page[stage];

		key.queue = pages->is_array ? ANY_QUEUE : (int)i;
		for (key.op = 0; key.op < OP_COUNT; key.op++)
			if (live_histogram_drain(&lane[key.op].histogram, &taken) &&
			    (pages->source->reported_stages & BIT(stage)))
				snapshot_add(into, &key, BY_EVERYTHING, &taken);
	}
}

void pages_drain(struct pages *pages, struct snapshot *into)
{
	const uint32_t stages = pages->source->layout.features &
				(pages->is_array ? BIT(STAGE_ARRAY) : REQUEST_STAGES);

	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		if (stages & BIT(stage))
			drain_stage(pages, stage, into);
}

int pages_retire(struct pages *pages, struct snapshot *into)
{
	struct pool *pool = pages->source->pool;
	int result = pool_wait_for_programs(pool);

	if (!result) {
		pages_read(pages, BY_EVERYTHING, into);
		pool_give_back(pool, pages->extent);
	}
	g_free(pages);
	return result;
}

void pages_abandon(struct pages *pages)
{
	g_free(pages);
}
