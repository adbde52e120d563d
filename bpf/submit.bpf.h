/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * Calls into the NVMe driver's submit functions that are under way. A call is found by its task,
 * not its CPU, because it can be preempted and nvme-tcp's can sleep.
 */
#pragma once

#include "store.bpf.h"
#include "submit.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1 << CALL_SET_BITS);
	__type(key, __u32);
	__type(value, struct call_set);
} calls SEC(".maps");

static __always_inline struct call_set *find_call_set(__u64 task)
{
	__u32 key = set_index(task, CALL_SET_BITS);

	return bpf_map_lookup_elem(&calls, &key);
}

/*
 * Notes that the current call issued a command. The driver's own arguments cannot say this: their
 * type varies by kernel, and on return the requests may already be complete and reused.
 */
static __always_inline bool join_call(union disk_entry disk, __u32 page, __u32 bytes)
{
	__u64 task = bpf_get_current_task();
	struct call_set *set = find_call_set(task);
	__u64 way = set ? set_find(set->tasks, task) : SET_WAYS;
	struct call *call;

	if (!set || way >= SET_WAYS)
		return false;
	call = &set->calls[way];
	if (call->commands && call->disk != disk.word)
		return false;
	call->disk = disk.word;

#pragma unroll
	for (int i = 0; i < CALL_GROUPS; i++) {
		struct call_group *group = &call->groups[i];

		if (group->commands && group->page != page)
			continue;
		group->page = page;
		group->commands++;
		group->bytes += bytes;
		call->commands++;
		return true;
	}
	return false;
}
