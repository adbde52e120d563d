/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* The bios that are in an md device, by address. */
#pragma once

#include "array.h"
#include "store.bpf.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE); /* for the alignment: a set's keys are one cache line */
	__uint(max_entries, 1 << BIO_SET_BITS);
	__type(key, __u32);
	__type(value, struct bio_set);
} bios SEC(".maps");

static __always_inline struct bio_set *find_bio_set(__u64 address)
{
	__u32 key = set_index(address, BIO_SET_BITS);

	return bpf_map_lookup_elem(&bios, &key);
}
