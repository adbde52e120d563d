// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/* No programs: this object owns the shared maps, so that any other can come and go. */
#include "store.bpf.h"
#include "detail_maps.bpf.h"
#include "submit.bpf.h"

/* User space puts the one into the other to wait for the programs. */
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
