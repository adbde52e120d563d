/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * The verifier follows each way of an inlined search of a set separately, through all that comes
 * after it. This search is a global function, so it sees a single unknown number.
 */
#pragma once

#include "set.bpf.h"

struct set_keys {
	__u64 keys[SET_WAYS];
};

__noinline __u64 search_set(struct set_keys *set, __u64 key, __u32 may_claim)
{
	if (!set)
		return SET_WAYS;
	return may_claim ? set_find_or_claim(set->keys, key) : set_find(set->keys, key);
}

/* The key's way, or with `may_claim` a free one; SET_WAYS if there is none. */
static __always_inline __u64 set_way(__u64 *keys, __u64 key, bool may_claim)
{
	return search_set((struct set_keys *)keys, key, may_claim);
}
