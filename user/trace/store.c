// SPDX-License-Identifier: MIT
#include "trace/store.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bpf/submit.h"
#include "model/names.h"
#include "store.skel.h"
#include "trace/direct_reads.h"
#include "trace/kernel.h"
#include "trace/live_histogram.h"
#include "trace/pool.h"
#include "util/units.h"

#define DIRECTORY_BYTES (DIRECTORY_SETS * sizeof(struct directory_set))
#define UNKNOWN_DISK_IO_BYTES (UNKNOWN_DISK_IO_SETS * sizeof(struct unknown_disk_io_set))

/* 4 MiB, or 17 MiB where each hardware queue has rows of its own. */
#define DETAIL_ROWS 4096U
#define DETAIL_ROWS_BY_QUEUE 16384U
_Static_assert(DETAIL_ROWS_BY_QUEUE + 2 * MAX_FILE_ROWS <= UINT16_MAX, "the cache has 16 bits");
#define DETAIL_FEATURES                                                                 \
	(SPLITTING_FEATURES | BIT(STAGE_TARGET) | BIT(STAGE_FILE) | BIT(STAGE_VOLUME) | \
	 BIT(FEATURE_MIRROR) | BIT(FEATURE_ERRORS))
#define FILE_NAME_FEATURES (BY_PROCESS | BY_FILE)
#define NAMED_FEATURES (BIT(FEATURE_BY_CGROUP) | BIT(STAGE_TARGET))

struct store {
	struct store_bpf *maps;
	struct page_source source;
	struct directory_set *directory;
	struct unknown_disk_io_set *unknown_disk_io;
	union detail_row *details;
	struct detail_cache *detail_cache;
	union detail_name *names;
	struct file_names *file_names;
	uint32_t detail_count;
	uint64_t *per_cpu_values;
	uint64_t detail_bytes, budget_bytes;
};

/* `device` always has pages, because its programs also record the other request stages. */
static struct store_layout plan_layout(uint32_t features)
{
	struct store_layout layout = {
		.features = features | BIT(STAGE_DEVICE),
		.slot_arrays = features & BIT(STAGE_COMPLETE) ? 2 : 1,
		.is_locked_down = kernel_is_locked_down(),
		.number_type = direct_reads_type(),
	};

	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		if (!(layout.features & REQUEST_STAGES & BIT(stage)))
			continue;
		layout.first_page[stage] = layout.histogram_pages;
		layout.histogram_pages += OP_COUNT;
	}
	return layout;
}

static void size_maps(struct store *store)
{
	uint32_t features = store->source.layout.features;
	uint64_t spare = store->budget_bytes > CHUNK_BYTES ? store->budget_bytes - CHUNK_BYTES : 0;
	size_t row_bytes = sizeof(union detail_row) +
			   (features & NAMED_FEATURES ? sizeof(union detail_name) : 0) +
			   (features & FILE_NAME_FEATURES ? sizeof(struct file_names) : 0);
	uint64_t affordable = spare / 2 / row_bytes;

	if (features & DETAIL_FEATURES)
		store->detail_count = features & BY_QUEUE ? DETAIL_ROWS_BY_QUEUE : DETAIL_ROWS;
	if (features & FILE_NAME_FEATURES)
		store->detail_count += 2 * MAX_FILE_ROWS;
	if (store->detail_count > affordable)
		store->detail_count = (uint32_t)affordable;
	store->source.layout.reserved_details = store->detail_count / 4;
	store->detail_bytes = store->detail_count * row_bytes;
	if (store->detail_count < FIRST_FREE_DETAIL)
		store->detail_count = FIRST_FREE_DETAIL;
	bpf_map__set_max_entries(store->maps->maps.details, store->detail_count);
	bpf_map__set_max_entries(store->maps->maps.detail_index, store->detail_count);
	bpf_map__set_max_entries(store->maps->maps.free_details, store->detail_count);

	if (features & NAMED_FEATURES)
		bpf_map__set_max_entries(store->maps->maps.detail_names, store->detail_count);
	if (features & FILE_NAME_FEATURES)
		bpf_map__set_max_entries(store->maps->maps.file_names, store->detail_count);
	if (!(features & BIT(STAGE_SUBMIT)))
		bpf_map__set_max_entries(store->maps->maps.calls, 1);
}

static int open_pool(struct store *store)
{
	const struct store_bpf *bpf = store->maps;
	const struct pool_maps maps = { bpf_map__fd(bpf->maps.extents),
					bpf_map__fd(bpf->maps.chunks), bpf_map__fd(bpf->maps.grace),
					bpf_map__fd(bpf->maps.grace_value) };

	return pool_open(&store->source.pool, maps, store->budget_bytes - store->detail_bytes);
}

static int create_maps(struct store *store)
{
	int cpus = libbpf_num_possible_cpus(), result;

	if (cpus <= 0)
		return cpus ? cpus : -EINVAL;
	store->source.cpus = (uint32_t)cpus;
	store->per_cpu_values = g_new0(uint64_t, store->source.cpus);
	store->maps = store_bpf__open();
	if (!store->maps)
		return -errno;
	size_maps(store);
	result = store_bpf__load(store->maps);
	if (result)
		return result;

	if (store->source.layout.features & NAMED_FEATURES) {
		store->names = kernel_map_memory(NULL, bpf_map__fd(store->maps->maps.detail_names),
						 store->detail_count * sizeof(union detail_name),
						 PROT_READ);
		if (!store->names)
			return -errno;
	}
	if (store->source.layout.features & FILE_NAME_FEATURES) {
		store->file_names = kernel_map_memory(
			NULL, bpf_map__fd(store->maps->maps.file_names),
			store->detail_count * sizeof(struct file_names), PROT_READ);
		if (!store->file_names)
			return -errno;
	}
	store->directory = kernel_map_memory(NULL, bpf_map__fd(store->maps->maps.directory),
					     DIRECTORY_BYTES, PROT_READ | PROT_WRITE);
	store->unknown_disk_io =
		kernel_map_memory(NULL, bpf_map__fd(store->maps->maps.unknown_disk_io),
				  UNKNOWN_DISK_IO_BYTES, PROT_READ | PROT_WRITE);
	store->details = kernel_map_memory(NULL, bpf_map__fd(store->maps->maps.details),
					   store->detail_count * sizeof(union detail_row),
					   PROT_READ | PROT_WRITE);
	store->detail_cache =
		kernel_map_memory(NULL, bpf_map__fd(store->maps->maps.detail_cache),
				  sizeof(struct detail_cache), PROT_READ | PROT_WRITE);
	if (!store->directory || !store->unknown_disk_io || !store->details || !store->detail_cache)
		return -errno;
	return open_pool(store);
}

int store_open(struct store **store, uint32_t features, uint64_t budget_bytes, struct error *error)
{
	int result;

	*store = g_new0(struct store, 1);
	(*store)->source.layout = plan_layout(features);
	(*store)->source.reported_stages = features & ALL_STAGES;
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
	if (store->unknown_disk_io)
		munmap(store->unknown_disk_io, UNKNOWN_DISK_IO_BYTES);
	if (store->details)
		munmap(store->details, store->detail_count * sizeof(union detail_row));
	if (store->detail_cache)
		munmap(store->detail_cache, sizeof(struct detail_cache));
	if (store->names)
		munmap(store->names, store->detail_count * sizeof(union detail_name));
	if (store->file_names)
		munmap(store->file_names, store->detail_count * sizeof(struct file_names));
	pool_close(store->source.pool);
	store_bpf__destroy(store->maps);
	g_free(store->per_cpu_values);
	g_free(store);
}

struct store_layout store_layout(const struct store *store)
{
	return store->source.layout;
}

uint64_t store_bytes(const struct store *store)
{
	return store->detail_bytes + pool_bytes(store->source.pool);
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

bool store_drain_detail(const struct store *store, uint32_t row, struct histogram *taken)
{
	return live_histogram_drain(&store->details[row].histogram, taken);
}

const union detail_name *store_detail_name(const struct store *store, uint32_t row)
{
	return store->names ? &store->names[row] : NULL;
}

const struct file_names *store_file_names(const struct store *store, uint32_t row)
{
	return &store->file_names[row];
}

bool store_is_short_of_details(const struct store *store)
{
	const volatile union detail_row *header = store->details;
	const uint64_t file_rows = header->file_rows[0] + header->file_rows[1];
	const uint64_t room = store->detail_count - store->source.layout.reserved_details;

	/* Processes and files have a limit of their own. */
	return header->rows_in_use > file_rows + (room - MIN(room, file_rows)) / 2;
}

int store_wait_for_closed_details(const struct store *store)
{
	/* After this, no program can put a closed row into the cache again. */
	const int result = pool_wait_for_programs(store->source.pool);

	if (result)
		return result;
	for (size_t i = 0; i < G_N_ELEMENTS(store->detail_cache->rows); i++)
		__atomic_store_n(&store->detail_cache->rows[i], NO_DETAIL, __ATOMIC_RELAXED);
	return pool_wait_for_programs(store->source.pool);
}

bool store_detail_is_indexed(const struct store *store, uint32_t row)
{
	const struct detail_key key = store->details[row].key;
	uint32_t found;

	return !bpf_map_lookup_elem(bpf_map__fd(store->maps->maps.detail_index), &key, &found) &&
	       found == row;
}

bool store_close_detail(const struct store *store, uint32_t row)
{
	const struct detail_key key = store->details[row].key;
	int result = bpf_map_delete_elem(bpf_map__fd(store->maps->maps.detail_index), &key);

	return !result || result == -ENOENT;
}

static void mark_held_details(const struct call *call, bool *is_held, uint32_t count)
{
	for (int i = 0; i < CALL_GROUPS && call->groups[i].commands; i++) {
		uint32_t page = call->groups[i].page, row = page & ~CALL_PAGE_IS_DETAIL;

		if ((page & CALL_PAGE_IS_DETAIL) && row < count)
			is_held[row] = true;
	}
}

int store_find_held_details(const struct store *store, bool *is_held, uint32_t count)
{
	const struct bpf_map *calls = store->maps->maps.calls;

	for (uint32_t key = 0; key < bpf_map__max_entries(calls); key++) {
		struct call_set set;
		int result = bpf_map_lookup_elem(bpf_map__fd(calls), &key, &set);

		if (result)
			return result;
		for (int way = 0; way < SET_WAYS; way++)
			if (set.tasks[way])
				mark_held_details(&set.calls[way], is_held, count);
	}
	/* A call writes its rows before it releases its way. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return 0;
}

int store_free_detail(const struct store *store, uint32_t row)
{
	static const union detail_row blank;
	const struct detail_key key = store->details[row].key;
	int result =
		bpf_map_update_elem(bpf_map__fd(store->maps->maps.details), &row, &blank, BPF_ANY);

	if (result)
		return result;
	result = bpf_map_update_elem(bpf_map__fd(store->maps->maps.free_details), NULL, &row,
				     BPF_ANY);
	if (result)
		return result;
	if (is_limited_file_row(&key))
		__atomic_fetch_sub(&store->details[0].file_rows[file_rows_index(&key)], 1,
				   __ATOMIC_RELAXED);
	__atomic_fetch_sub(&store->details[0].rows_in_use, 1, __ATOMIC_RELEASE);
	return 0;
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

static union disk_entry entry_for(const struct disk *disk, const struct pages *pages,
				  enum disk_flag flag)
{
	union disk_entry entry = pages ? pages_entry(pages) : (union disk_entry){ .word = 0 };

	entry.diskseq = (uint32_t)disk->state.diskseq;
	entry.flags = (__u8)(flag | (disk->transport[0] ? DISK_NVME : 0));
	return entry;
}

void store_publish_pages(struct store *store, const struct disk *disk, const struct pages *pages)
{
	publish(store, disk->state.diskseq, entry_for(disk, pages, DISK_TRACED));
}

static bool is_joined(union disk_entry entry)
{
	return entry.word && !(entry.flags & DISK_IGNORED);
}

void store_ignore_until_joined(struct store *store, const struct disk *disk,
			       const struct pages *reserved)
{
	__u64 *place = find_entry(store, disk->state.diskseq);
	union disk_entry old = { .word = place ? __atomic_load_n(place, __ATOMIC_ACQUIRE) : 0 };

	if (place && !is_joined(old))
		__sync_bool_compare_and_swap(place, old.word,
					     entry_for(disk, reserved, DISK_IGNORED).word);
}

bool store_has_joined(const struct store *store, uint64_t diskseq)
{
	const __u64 *place = find_entry(store, diskseq);

	return place &&
	       is_joined((union disk_entry){ .word = __atomic_load_n(place, __ATOMIC_ACQUIRE) });
}

struct pages *store_reserve_pages(struct store *store, const struct disk *disk)
{
	struct pages *pages = NULL;

	if (store_bytes(store) < store->budget_bytes / 4)
		pages_make(&store->source, disk, &pages);
	return pages;
}

static int explain_no_pages(const struct store *store, int code, struct error *error)
{
	if (code == -ENOSPC)
		return error_set(
			error, code, "too-many-disks",
			"the table of traced disks (at most %d) has no room; select fewer with -d",
			MAX_DISKS);
	if (code == -EDQUOT)
		return error_set(
			error, -ENOMEM, "not-enough-memory",
			"BPF maps would exceed %s, a quarter of the available memory; choose fewer devices or stages",
			format_bytes((double)store->budget_bytes).text);
	return kernel_explain(code, "create the disk's BPF map", error);
}

int store_trace_disk(struct store *store, const struct disk *disk, struct pages **pages,
		     struct error *error)
{
	int result = find_entry(store, disk->state.diskseq)
			     ? pages_make(&store->source, disk, pages)
			     : -ENOSPC;

	if (result)
		return explain_no_pages(store, result, error);
	store_publish_pages(store, disk, *pages);
	return 0;
}

bool store_has_unknown_disk_io(const struct store *store)
{
	for (int set = 0; set < UNKNOWN_DISK_IO_SETS; set++)
		for (int way = 0; way < SET_WAYS; way++)
			if (__atomic_load_n(&store->unknown_disk_io[set].count[way],
					    __ATOMIC_RELAXED))
				return true;
	return false;
}

void store_take_unknown_disk_io(struct store *store,
				void (*take)(void *context, uint64_t diskseq, uint64_t count),
				void *context)
{
	for (struct unknown_disk_io_set *set = store->unknown_disk_io;
	     set < store->unknown_disk_io + UNKNOWN_DISK_IO_SETS; set++) {
		for (int way = 0; way < SET_WAYS; way++) {
			uint64_t count = __atomic_exchange_n(&set->count[way], 0, __ATOMIC_ACQ_REL);

			/* Only an idle way is freed, so that a late count keeps its disk. */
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
	for (uint32_t cpu = 0; cpu < store->source.cpus && !result; cpu++)
		*count += store->per_cpu_values[cpu];
	return result;
}
