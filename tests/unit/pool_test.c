// SPDX-License-Identifier: MIT
/* Runs of pages in the kernel's real maps. */
#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "support.h"
#include "trace/pool.h"

#include "store.skel.h"

#define BUDGET_CHUNKS 3

static struct store_bpf *maps;
static struct pool *pool;

static void open_pool(void)
{
	if (geteuid()) {
		print_message("# making BPF maps needs root\n");
		skip();
	}
	maps = store_bpf__open_and_load();
	assert_non_null(maps);
	assert_int_equal(pool_open(&pool,
				   (struct pool_maps){ bpf_map__fd(maps->maps.extents),
						       bpf_map__fd(maps->maps.chunks),
						       bpf_map__fd(maps->maps.grace),
						       bpf_map__fd(maps->maps.grace_value) },
				   BUDGET_CHUNKS * CHUNK_BYTES),
			 0);
}

static int close_pool(void **state)
{
	(void)state;
	pool_close(pool);
	store_bpf__destroy(maps);
	pool = NULL;
	maps = NULL;
	return 0;
}

static uint32_t take(uint32_t count)
{
	int extent = pool_take(pool, count);

	assert_in_range(extent, 0, MAX_DISKS - 1);
	return (uint32_t)extent;
}

/* By the way that a program goes. */
static uint64_t first_slot_in_kernel(uint32_t extent, uint32_t page)
{
	union store_page contents;
	struct page_extent pages;
	uint32_t chunk, id;
	int fd;

	assert_int_equal(bpf_map_lookup_elem(bpf_map__fd(maps->maps.extents), &extent, &pages), 0);
	chunk = (pages.first + page) / CHUNK_PAGES;
	page = (pages.first + page) % CHUNK_PAGES;
	assert_int_equal(bpf_map_lookup_elem(bpf_map__fd(maps->maps.chunks), &chunk, &id), 0);
	fd = bpf_map_get_fd_by_id(id);
	assert_int_equal(bpf_map_lookup_elem(fd, &page, &contents), 0);
	close(fd);
	return contents.slots[0];
}

static void a_run_across_two_chunks_is_one_piece_of_memory(void **state)
{
	uint32_t extent;

	(void)state;
	open_pool();
	take(CHUNK_PAGES - 1);
	extent = take(3);
	assert_int_equal(pool_bytes(pool), 2 * CHUNK_BYTES);
	for (uint32_t page = 0; page < 3; page++) {
		pool_pages(pool, extent)[page].slots[0] = 100 + page;
		assert_int_equal(first_slot_in_kernel(extent, page), 100 + page);
	}
}

static void pages_come_back_blank_and_their_neighbours_keep_their_counts(void **state)
{
	static const union store_page blank[4];
	uint32_t before, gone, after, again;
	const union store_page *place;

	(void)state;
	open_pool();
	before = take(1);
	gone = take(4);
	after = take(1);
	place = pool_pages(pool, gone);
	memset(pool_pages(pool, before), 1, 6 * sizeof(union store_page));
	pool_give_back(pool, gone);

	assert_ptr_equal(pool_pages(pool, take(5)), pool_pages(pool, after) + 1);
	again = take(4);
	assert_ptr_equal(pool_pages(pool, again), place);
	assert_memory_equal(place, blank, sizeof(blank));
	assert_int_equal(first_slot_in_kernel(before, 0), 0x0101010101010101);
	assert_int_equal(first_slot_in_kernel(after, 0), 0x0101010101010101);
}

static void the_budget_and_the_table_are_limits_and_unused_chunks_are_freed(void **state)
{
	uint32_t large;

	(void)state;
	open_pool();
	take(1);
	assert_int_equal(pool_take(pool, BUDGET_CHUNKS * CHUNK_PAGES), -EDQUOT);
	large = take(BUDGET_CHUNKS * CHUNK_PAGES - 1);
	assert_int_equal(pool_take(pool, 1), -EDQUOT);
	pool_give_back(pool, large);
	assert_int_equal(pool_bytes(pool), CHUNK_BYTES);
	for (int disk = 1; disk < MAX_DISKS; disk++)
		take(1);
	assert_int_equal(pool_take(pool, 1), -ENOSPC);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_run_across_two_chunks_is_one_piece_of_memory,
					  close_pool),
		cmocka_unit_test_teardown(
			pages_come_back_blank_and_their_neighbours_keep_their_counts, close_pool),
		cmocka_unit_test_teardown(
			the_budget_and_the_table_are_limits_and_unused_chunks_are_freed,
			close_pool),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
