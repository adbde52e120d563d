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

/* The maps stay the caller's. All of these return a negative errno. */
int pool_open(struct pool **pool, struct pool_maps maps, uint64_t budget_bytes);
void pool_close(struct pool *pool);
/* Of the chunks that exist. */
uint64_t pool_bytes(const struct pool *pool);

/* Returns the number of an extent of zeros; -ENOSPC if all are taken, -EDQUOT if past the budget.
 */
int pool_take(struct pool *pool, uint32_t count);
union store_page *pool_pages(const struct pool *pool, uint32_t extent);
/* Returns when every program that was running has ended. */
int pool_wait_for_programs(const struct pool *pool);
/* For an extent that no program uses any more. */
void pool_give_back(struct pool *pool, uint32_t extent);
