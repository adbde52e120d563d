// SPDX-License-Identifier: MIT
#include "trace/pool.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "trace/kernel.h"

#define EXTENTS_BYTES (MAX_DISKS * sizeof(struct page_extent))
#define UNBACKED (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

/* The chunks are mapped side by side, so that an extent is one piece of memory here. */
struct pool {
	struct pool_maps maps;
	uint32_t most_chunks, chunk_count;
	union store_page *pages;
	struct page_extent *extents; /* a free one has no pages */
	uint16_t users[MAX_CHUNKS];
};

static union store_page *chunk_start(const struct pool *pool, uint32_t chunk)
{
	return pool->pages + (size_t)chunk * CHUNK_PAGES;
}

int pool_open(struct pool **pool, struct pool_maps maps, uint64_t budget_bytes)
{
	struct pool *made = *pool = g_new0(struct pool, 1);
	uint64_t affordable = budget_bytes / CHUNK_BYTES;

	made->maps = maps;
	made->most_chunks = affordable < MAX_CHUNKS ? (uint32_t)affordable : MAX_CHUNKS;
	made->extents =
		mmap(NULL, EXTENTS_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, maps.extents, 0);
	made->pages = mmap(NULL, (made->most_chunks + 1) * CHUNK_BYTES, PROT_NONE, UNBACKED, -1, 0);
	return made->extents == MAP_FAILED || made->pages == MAP_FAILED ? -errno : 0;
}

void pool_close(struct pool *pool)
{
	if (!pool)
		return;
	if (pool->extents != MAP_FAILED)
		munmap(pool->extents, EXTENTS_BYTES);
	if (pool->pages != MAP_FAILED)
		munmap(pool->pages, (pool->most_chunks + 1) * CHUNK_BYTES);
	g_free(pool);
}

uint64_t pool_bytes(const struct pool *pool)
{
	return pool->chunk_count * CHUNK_BYTES;
}

static void unmap_chunk(const struct pool *pool, uint32_t chunk)
{
	(void)mmap(chunk_start(pool, chunk), CHUNK_BYTES, PROT_NONE, UNBACKED | MAP_FIXED, -1, 0);
}

/* The mapping and the outer map each hold a reference, so no descriptor stays open. */
static int make_chunk(const struct pool *pool, uint32_t chunk)
{
	const struct bpf_map_create_opts options = { .sz = sizeof(options),
						     .map_flags = BPF_F_MMAPABLE };
	int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "nvmescope_pages", sizeof(uint32_t),
				sizeof(union store_page), CHUNK_PAGES, &options);
	int result;

	if (fd < 0)
		return fd;
	if (!kernel_map_memory(chunk_start(pool, chunk), fd, CHUNK_BYTES, PROT_READ | PROT_WRITE))
		result = -errno;
	else
		result = bpf_map_update_elem(pool->maps.chunks, &chunk, &fd, BPF_ANY);
	close(fd);
	if (result)
		unmap_chunk(pool, chunk);
	return result;
}

/* From `first` up to but not including `end`. */
static void leave_chunks(struct pool *pool, uint32_t first, uint32_t end)
{
	for (uint32_t chunk = first; chunk < end; chunk++) {
		if (--pool->users[chunk])
			continue;
		bpf_map_delete_elem(pool->maps.chunks, &chunk);
		unmap_chunk(pool, chunk);
		pool->chunk_count--;
	}
}

static int join_chunks(struct pool *pool, uint32_t first, uint32_t end)
{
	for (uint32_t chunk = first; chunk < end; chunk++) {
		int result = pool->users[chunk] ? 0 : make_chunk(pool, chunk);

		if (result) {
			leave_chunks(pool, first, chunk);
			return result;
		}
		pool->chunk_count += !pool->users[chunk]++;
	}
	return 0;
}

/* Returns the first page of the lowest free range of `count` pages. */
static uint64_t find_gap(const struct pool *pool, uint32_t count)
{
	uint64_t first = 0;

	for (bool has_moved = true; has_moved;) {
		has_moved = false;
		for (const struct page_extent *extent = pool->extents;
		     extent < pool->extents + MAX_DISKS; extent++) {
			if (extent->first >= first + count ||
			    extent->first + extent->count <= first)
				continue;
			first = extent->first + extent->count;
			has_moved = true;
		}
	}
	return first;
}

static uint64_t end_chunk(uint64_t first, uint32_t count)
{
	return (first + count - 1) / CHUNK_PAGES + 1;
}

int pool_take(struct pool *pool, uint32_t count)
{
	uint64_t first, end;
	int extent = 0, result;

	while (extent < MAX_DISKS && pool->extents[extent].count)
		extent++;
	if (extent == MAX_DISKS)
		return -ENOSPC;
	if (!count)
		return -EINVAL;
	first = find_gap(pool, count);
	end = end_chunk(first, count);
	if (end > pool->most_chunks)
		return -EDQUOT;
	result = join_chunks(pool, (uint32_t)(first / CHUNK_PAGES), (uint32_t)end);
	if (result)
		return result;
	pool->extents[extent] = (struct page_extent){ (uint32_t)first, count };
	return extent;
}

union store_page *pool_pages(const struct pool *pool, uint32_t extent)
{
	return pool->pages + pool->extents[extent].first;
}

/* The kernel waits out an RCU grace period when a map of maps changes. */
int pool_wait_for_programs(const struct pool *pool)
{
	uint32_t zero = 0;

	return bpf_map_update_elem(pool->maps.grace, &zero, &pool->maps.grace_value, BPF_ANY);
}

void pool_give_back(struct pool *pool, uint32_t extent)
{
	const struct page_extent old = pool->extents[extent];

	memset(pool_pages(pool, extent), 0, old.count * sizeof(union store_page));
	pool->extents[extent] = (struct page_extent){ 0 };
	leave_chunks(pool, old.first / CHUNK_PAGES, (uint32_t)end_chunk(old.first, old.count));
}
