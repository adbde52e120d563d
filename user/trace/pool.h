/* SPDX-License-Identifier: MIT */
/* Hands out extents of pages from the chunks of bpf/store.h, which it makes and frees as needed. */
#pragma once

#include <stdint.h>

#include "bpf/store.h"

struct pool;

struct pool_maps {
	int extents, chunks;
	int grace, grace_value; /* a map of maps that no program reads, and a map that fits it */
};

/* The caller still owns the maps. These functions return a negative errno if they fail. */
int pool_open(struct pool **pool, struct pool_maps maps, uint64_t budget_bytes);
void pool_close(struct pool *pool);
/* The memory of the chunks that exist now. */
uint64_t pool_bytes(const struct pool *pool);

/*
 * Returns the number of a zeroed extent, -ENOSPC if all extents are taken, or -EDQUOT if it would
 * exceed the budget.
 */
int pool_take(struct pool *pool, uint32_t count);
union store_page *pool_pages(const struct pool *pool, uint32_t extent);
/* Returns when every program that was running has ended. */
int pool_wait_for_programs(const struct pool *pool);
/* For an extent that no program uses any more. */
void pool_give_back(struct pool *pool, uint32_t extent);
