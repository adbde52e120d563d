/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* Set-associative tables: a key hashes to one set and takes any free way in it. No locks. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "store.h"

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

/* Fibonacci hashing: the keys are pointers with aligned low bits. */
static __always_inline __u32 set_index(__u64 key, __u32 set_bits)
{
	return (__u32)((key * GOLDEN_RATIO) >> (64 - set_bits));
}

/* Returns the key's way, or SET_WAYS. */
static __always_inline __u64 set_find(const __u64 *keys, __u64 key)
{
#pragma unroll
	for (__u64 way = 0; way < SET_WAYS; way++)
		if (keys[way] == key)
			return way;
	return SET_WAYS;
}

static __always_inline bool set_uses_later_ways(const __u64 *keys)
{
	return keys[1] | keys[2] | keys[3] | keys[4] | keys[5] | keys[6] | keys[7];
}

/* Takes a free way for the key. Returns it, or SET_WAYS if the set is full. */
static __always_inline __u64 set_claim(__u64 *keys, __u64 key)
{
#pragma unroll
	for (__u64 way = 0; way < SET_WAYS; way++)
		if (!keys[way] && !__sync_val_compare_and_swap(&keys[way], 0, key))
			return way;
	return SET_WAYS;
}

static __always_inline __u64 set_find_or_claim(__u64 *keys, __u64 key)
{
	__u64 way = set_find(keys, key);

	return way < SET_WAYS ? way : set_claim(keys, key);
}

static __always_inline bool is_x86(void)
{
	return bpf_core_field_exists(((struct pt_regs___x86 *)0)->orig_ax);
}

/* On arm64 a plain store could pass the owner's last reads of the way. On x86 it cannot. */
static __always_inline void set_release(__u64 *key)
{
	barrier();
	if (is_x86())
		*(volatile __u64 *)key = 0;
	else
		(void)__sync_lock_test_and_set(key, 0);
}
