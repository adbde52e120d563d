// SPDX-License-Identifier: MIT
#include "trace/store.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/units.h"
#include "store.skel.h"
#include "trace/kernel.h"
#include "trace/names.h"
#include "trace/pool.h"

#define DIRECTORY_BYTES (DIRECTORY_SETS * sizeof(struct directory_set))
#define STRAY_BYTES (STRAY_SETS * sizeof(struct stray_set))

/* blk-mq's limit, which is assumed where the number cannot be read. */
#define MAX_TAGS 10240U

/* 8 MiB, or 32 MiB where each hardware queue has rows of its own. */
#define DETAIL_ROWS 4096U
#define DETAIL_ROWS_BY_QUEUE 16384U
#define DETAIL_FEATURES \
	(SPLITTING_FEATURES | BIT(STAGE_TARGET) | BIT(FEATURE_MIRROR) | BIT(FEATURE_ERRORS))

struct store {
	struct store_bpf *maps;
	struct store_layout layout;
	uint32_t reported_stages;
	uint32_t cpus;
	struct directory_set *directory;
	struct stray_set *strays;
	union detail_row *details;
	uint32_t detail_count;
	uint64_t *per_cpu_values;
	struct pool *pool;
	uint64_t detail_bytes, budget_bytes;
};

/* A lane is a hardware queue, or for an array a CPU. */
struct geometry {
	uint32_t lanes;
	uint32_t slot_pages;
	uint32_t lane_pages;
};

struct pages {
	struct store *store;
	struct row_key key;
	struct geometry geometry;
	bool is_array;
	uint32_t run;
	union store_page *memory;
};

/* `device` always has pages: the other request stages are recorded on its way. */
static struct store_layout plan_layout(uint32_t features)
{
	struct store_layout layout = {
		.features = features | BIT(STAGE_DEVICE),
		.slot_arrays = features & BIT(STAGE_COMPLETE) ? 2 : 1,
	};

	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		if (!(layout.features & REQUEST_STAGES & BIT(stage)))
			continue;
		layout.first_page[stage] = layout.histogram_pages;
		layout.histogram_pages += OP_COUNT;
	}
	return layout;
}

static void *map_memory(int fd, size_t bytes, int protection)
{
	void *memory = mmap(NULL, bytes, protection, MAP_SHARED, fd, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

static void size_maps(struct store *store)
{
	uint32_t features = store->layout.features;
	uint64_t spare = store->budget_bytes > CHUNK_BYTES ? store->budget_bytes - CHUNK_BYTES : 0;
	uint64_t affordable = spare / 2 / sizeof(union detail_row);

	if (features & DETAIL_FEATURES)
		store->detail_count = features & BY_QUEUE ? DETAIL_ROWS_BY_QUEUE : DETAIL_ROWS;
	if (store->detail_count > affordable)
		store->detail_count = (uint32_t)affordable;
	store->layout.reserved_details = store->detail_count / 4;
	store->detail_bytes = store->detail_count * sizeof(union detail_row);
	if (store->detail_count < FIRST_FREE_DETAIL)
		store->detail_count = FIRST_FREE_DETAIL;
	bpf_map__set_max_entries(store->maps->maps.details, store->detail_count);
	bpf_map__set_max_entries(store->maps->maps.detail_index, store->detail_count);
	bpf_map__set_max_entries(store->maps->maps.free_details, store->detail_count);

	if (features & BIT(STAGE_TARGET))
		bpf_map__set_max_entries(store->maps->maps.nqns, MAX_NQNS);
	if (!(features & BIT(STAGE_SUBMIT)))
		bpf_map__set_max_entries(store->maps->maps.calls, 1);
}

static int open_pool(struct store *store)
{
	const struct store_bpf *bpf = store->maps;
	const struct pool_maps maps = { bpf_map__fd(bpf->maps.runs), bpf_map__fd(bpf->maps.chunks),
					bpf_map__fd(bpf->maps.grace),
					bpf_map__fd(bpf->maps.grace_value) };

	return pool_open(&store->pool, maps, store->budget_bytes - store->detail_bytes);
}

static int create_maps(struct store *store)
{
	int cpus = libbpf_num_possible_cpus(), result;

	if (cpus <= 0)
		return cpus ? cpus : -EINVAL;
	store->cpus = (uint32_t)cpus;
	store->per_cpu_values = calloc(store->cpus, sizeof(*store->per_cpu_values));
	store->maps = store_bpf__open();
	if (!store->per_cpu_values || !store->maps)
		return -errno;
	size_maps(store);
	result = store_bpf__load(store->maps);
	if (result)
		return result;

	store->directory = map_memory(bpf_map__fd(store->maps->maps.directory), DIRECTORY_BYTES,
				      PROT_READ | PROT_WRITE);
	store->strays = map_memory(bpf_map__fd(store->maps->maps.strays), STRAY_BYTES,
				   PROT_READ | PROT_WRITE);
	store->details = map_memory(bpf_map__fd(store->maps->maps.details),
				    store->detail_count * sizeof(union detail_row), PROT_READ);
	return store->directory && store->strays && store->details ? open_pool(store) : -errno;
}

int store_open(struct store **store, uint32_t features, uint64_t budget_bytes, struct error *error)
{
	int result;

	*store = calloc(1, sizeof(**store));
	if (!*store)
		return error_no_memory(error);
	(*store)->layout = plan_layout(features);
	(*store)->reported_stages = features & ALL_STAGES;
	(*store)->budget_bytes = budget_bytes;
	result = create_maps(*store);
	if (!result)
		return 0;
	store_close(*store);
	*store = NULL;
	return kernel_explain(result, "create BPF maps", error);
}

void store_close(struct store *store)
{
	if (!store)
		return;
	if (store->directory)
		munmap(store->directory, DIRECTORY_BYTES);
	if (store->strays)
		munmap(store->strays, STRAY_BYTES);
	if (store->details)
		munmap(store->details, store->detail_count * sizeof(union detail_row));
	pool_close(store->pool);
	store_bpf__destroy(store->maps);
	free(store->per_cpu_values);
	free(store);
}

struct store_layout store_layout(const struct store *store)
{
	return store->layout;
}

uint64_t store_bytes(const struct store *store)
{
	return store->detail_bytes + pool_bytes(store->pool);
}

const struct bpf_object *store_object(const struct store *store)
{
	return store->maps->obj;
}

const volatile union detail_row *store_details(const struct store *store, uint32_t *count)
{
	uint64_t taken = FIRST_FREE_DETAIL +
			 __atomic_load_n(&store->details[0].rows_taken, __ATOMIC_ACQUIRE);

	*count = taken < store->detail_count ? (uint32_t)taken : store->detail_count;
	return store->details;
}

void store_close_detail(const struct store *store, uint32_t row)
{
	const struct detail_key key = store->details[row].key;

	bpf_map_delete_elem(bpf_map__fd(store->maps->maps.detail_index), &key);
}

int store_free_detail(const struct store *store, uint32_t row)
{
	static const union detail_row blank;
	int result =
		bpf_map_update_elem(bpf_map__fd(store->maps->maps.details), &row, &blank, BPF_ANY);

	return result ? result
		      : bpf_map_update_elem(bpf_map__fd(store->maps->maps.free_details), NULL, &row,
					    BPF_ANY);
}

void store_read_nqn(const struct store *store, uint64_t hash, struct nqn *nqn)
{
	if (bpf_map_lookup_elem(bpf_map__fd(store->maps->maps.nqns), &hash, nqn))
		*nqn = (struct nqn){ 0 };
}

int store_set_background_ends(const struct store *store, const struct background_ends *ends)
{
	uint32_t zero = 0;

	return bpf_map_update_elem(bpf_map__fd(store->maps->maps.background_ends), &zero, ends,
				   BPF_ANY);
}

/* The disk's directory entry if it has one, else a free one, else NULL. */
static __u64 *find_entry(const struct store *store, uint64_t diskseq)
{
	__u64 *entries = store->directory[diskseq % DIRECTORY_SETS].entries, *free_entry = NULL;

	for (int way = DIRECTORY_WAYS - 1; way >= 0; way--) {
		union disk_entry entry = { .word = entries[way] };

		if (!entry.word)
			free_entry = &entries[way];
		else if (entry.diskseq == (uint32_t)diskseq)
			return &entries[way];
	}
	return free_entry;
}

static void publish(const struct store *store, uint64_t diskseq, union disk_entry entry)
{
	__u64 *place = find_entry(store, diskseq);

	if (entry.flags)
		entry.diskseq = (uint32_t)diskseq;
	if (place && *place != entry.word)
		__atomic_store_n(place, entry.word, __ATOMIC_RELEASE);
}

void store_ignore_disk(struct store *store, uint64_t diskseq)
{
	publish(store, diskseq, (union disk_entry){ .flags = DISK_IGNORED });
}

void store_forget_disk(struct store *store, uint64_t diskseq)
{
	publish(store, diskseq, (union disk_entry){ .word = 0 });
}

static struct geometry geometry_of(const struct store *store, const struct disk *disk)
{
	struct geometry geometry = { .lanes = disk->queues.count };
	bool has_slots = !(store->layout.features & BIT(FEATURE_LEAN));

	if (disk->kind == DISK_MD)
		return (struct geometry){ .lanes = store->cpus, .lane_pages = OP_COUNT };
	for (uint32_t i = 0; i < disk->queues.count && has_slots; i++) {
		uint32_t tags = disk->queues.items[i].tags;
		uint32_t needed =
			((tags && tags < MAX_TAGS ? tags : MAX_TAGS) - 1) / SLOTS_PER_PAGE + 1;

		if (needed > geometry.slot_pages)
			geometry.slot_pages = needed;
	}
	geometry.lane_pages = queue_pages(store->layout.histogram_pages, store->layout.slot_arrays,
					  geometry.slot_pages);
	return geometry;
}

static int take_run(struct store *store, const struct disk *disk, struct pages *pages,
		    struct error *error)
{
	int run =
		find_entry(store, disk->state.diskseq)
			? pool_take(store->pool, pages->geometry.lanes * pages->geometry.lane_pages)
			: -ENOSPC;

	if (run == -ENOSPC)
		return error_set(error, run, "the table of %d disks has no room; choose with -d",
				 MAX_DISKS);
	if (run == -EDQUOT)
		return error_set(
			error, -ENOMEM,
			"maps would pass %s, a quarter of the available memory; choose fewer devices or stages",
			format_bytes((double)store->budget_bytes).text);
	if (run < 0)
		return kernel_explain(run, "create its map", error);
	pages->run = (uint32_t)run;
	pages->memory = pool_pages(store->pool, pages->run);
	return 0;
}

int store_trace_disk(struct store *store, const struct disk *disk, struct pages **pages,
		     struct error *error)
{
	struct pages *made = calloc(1, sizeof(*made));
	int result;

	if (!made)
		return error_no_memory(error);
	made->store = store;
	made->geometry = geometry_of(store, disk);
	made->is_array = disk->kind == DISK_MD;
	row_key_set_disk(&made->key, disk);

	result = take_run(store, disk, made, error);
	if (result) {
		free(made);
		return result;
	}
	publish(store, disk->state.diskseq,
		(union disk_entry){ .run = (__u16)made->run,
				    .slot_pages = (__u8)made->geometry.slot_pages,
				    .flags = DISK_TRACED | (disk->transport[0] ? DISK_NVME : 0) });
	*pages = made;
	return 0;
}

bool pages_fit(const struct pages *pages, const struct disk *disk)
{
	struct geometry needed = geometry_of(pages->store, disk);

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
	*slots = (const volatile __u64 *)&lane[pages->store->layout.histogram_pages];
	return pages->geometry.slot_pages * SLOTS_PER_PAGE;
}

/*
 * A queue's pages are too far from the next one's for the processor to fetch ahead by itself, and
 * without that a reading mostly waits for memory. Neighbouring queues tend to have the same ops.
 */
static void prefetch_page(const union store_page *page, bool is_likely_written)
{
	size_t bytes = is_likely_written ? sizeof(page->histogram) : 1;

	for (size_t offset = 0; offset < bytes; offset += CACHE_LINE_BYTES)
		__builtin_prefetch((const char *)page + offset);
}

static int visit_stage(const struct pages *pages, enum stage stage, histogram_visitor *visit,
		       void *context)
{
	const union store_page *lane = pages->memory + pages->store->layout.first_page[stage];
	struct row_key key = pages->key;
	int result = 0;

	key.stage = stage;
	for (uint32_t i = 0; i < pages->geometry.lanes; i++, lane += pages->geometry.lane_pages) {
		const union store_page *next =
			i + 1 < pages->geometry.lanes ? lane + pages->geometry.lane_pages : lane;

		key.queue = pages->is_array ? ANY_QUEUE : (int)i;
		for (key.op = 0; key.op < OP_COUNT && !result; key.op++) {
			bool was_written = histogram_was_written(&lane[key.op].histogram);

			prefetch_page(&next[key.op], was_written);
			if (was_written)
				result = visit(context, &key, &lane[key.op].histogram);
		}
	}
	return result;
}

int pages_visit(const struct pages *pages, uint32_t stages, histogram_visitor *visit, void *context)
{
	int result = 0;

	stages &= pages->store->reported_stages &
		  (pages->is_array ? BIT(STAGE_ARRAY) : REQUEST_STAGES);
	for (enum stage stage = 0; stage < STAGE_COUNT && !result; stage++)
		if (stages & BIT(stage))
			result = visit_stage(pages, stage, visit, context);
	return result;
}

struct grouping {
	uint32_t by;
	struct snapshot *into;
};

static int add_grouped(void *context, const struct row_key *key,
		       const volatile struct histogram *histogram)
{
	const struct grouping *grouping = context;

	return snapshot_add(grouping->into, key, grouping->by, histogram);
}

int pages_read(const struct pages *pages, uint32_t by, struct snapshot *into)
{
	return pages_visit(pages, ALL_STAGES, add_grouped, &(struct grouping){ by, into });
}

int pages_retire(struct pages *pages, struct snapshot *into)
{
	struct pool *pool = pages->store->pool;
	int result;

	pool_wait_for_programs(pool);
	result = pages_read(pages, BY_EVERYTHING, into);
	pool_give_back(pool, pages->run);
	free(pages);
	return result;
}

void pages_abandon(struct pages *pages)
{
	free(pages);
}

bool store_has_strays(const struct store *store)
{
	for (int set = 0; set < STRAY_SETS; set++)
		for (int way = 0; way < SET_WAYS; way++)
			if (__atomic_load_n(&store->strays[set].count[way], __ATOMIC_RELAXED))
				return true;
	return false;
}

void store_take_strays(struct store *store,
		       void (*take)(void *context, uint64_t diskseq, uint64_t count), void *context)
{
	for (struct stray_set *set = store->strays; set < store->strays + STRAY_SETS; set++) {
		for (int way = 0; way < SET_WAYS; way++) {
			uint64_t count = __atomic_exchange_n(&set->count[way], 0, __ATOMIC_ACQ_REL);

			/* A way is freed only once it is quiet, so a late count keeps its disk. */
			if (count)
				take(context, __atomic_load_n(&set->diskseq[way], __ATOMIC_RELAXED),
				     count);
			else
				__atomic_store_n(&set->diskseq[way], 0, __ATOMIC_RELAXED);
		}
	}
}

int store_read_lost(const struct store *store, enum lost reason, uint64_t *count)
{
	uint32_t key = reason;
	int result = bpf_map_lookup_elem(bpf_map__fd(store->maps->maps.lost), &key,
					 store->per_cpu_values);

	*count = 0;
	for (uint32_t cpu = 0; cpu < store->cpus && !result; cpu++)
		*count += store->per_cpu_values[cpu];
	return result;
}
