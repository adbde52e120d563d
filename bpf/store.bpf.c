// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/* This object has no programs. It owns the shared maps, so that they outlive the other objects. */
#include "store.bpf.h"
#include "detail_maps.bpf.h"
#include "submit.bpf.h"

/* User space stores `grace_value` in `grace`, which makes the kernel wait for running programs. */
struct grace_value {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} grace_value SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__type(key, __u32);
	__array(values, struct grace_value);
} grace SEC(".maps");
