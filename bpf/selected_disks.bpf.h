/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* The disks that -d selects, for the stages whose disks are not in the directory. */
#pragma once

#include "store.bpf.h"

const volatile __u32 has_selection = false;

/* By diskseq. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_SELECTED_DISKS);
	__type(key, __u64);
	__type(value, __u8);
} selected_disks SEC(".maps");

static __always_inline bool is_selected(__u64 diskseq)
{
	return !has_selection || bpf_map_lookup_elem(&selected_disks, &diskseq);
}
