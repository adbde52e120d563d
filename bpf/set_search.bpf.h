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

/*
 * The key's way, or with `may_claim` a free one; SET_WAYS if there is none. Most sets use only
 * their first way, and for those this saves the call.
 */
static __always_inline __u64 set_way(__u64 *keys, __u64 key, bool may_claim)
{
	const __u64 first = keys[0];

	if (first == key)
		return 0;
	if (!set_uses_later_ways(keys)) {
		if (!may_claim)
			return SET_WAYS;
		if (!first && !__sync_val_compare_and_swap(&keys[0], 0, key))
			return 0;
	}
	return search_set((struct set_keys *)keys, key, may_claim);
}
