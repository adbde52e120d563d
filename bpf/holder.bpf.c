// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * Starts tracing a disk at the moment when it joins a selected md or device-mapper device, before
 * that device sends it any I/O. User space would notice only after a rebuild had begun.
 */
#include "store.bpf.h"

#include <bpf/bpf_tracing.h>

/* The selected md and device-mapper devices, by diskseq. Those that have gone age out. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 4 * MAX_DISKS);
	__type(key, __u64);
	__type(value, __u32);
} holders SEC(".maps");

__u64 members_added;

/*
 * An ignored disk has slots only if pages were reserved for it. Otherwise, its I/O now counts as
 * I/O on an unknown disk.
 */
static __always_inline void stop_ignoring(__u64 diskseq)
{
	__u32 key = diskseq % DIRECTORY_SETS;
	struct directory_set *set = bpf_map_lookup_elem(&directory, &key);
	const union disk_entry ignored = find_disk(diskseq);
	union disk_entry entry = ignored;

	if (!set || !(ignored.flags & DISK_IGNORED))
		return;
	entry.flags &= (__u8)~DISK_IGNORED;
	if (entry.slot_pages)
		entry.flags |= DISK_TRACED;
#pragma unroll
	for (int way = 0; way < DIRECTORY_WAYS; way++)
		__sync_val_compare_and_swap(&set->entries[way], ignored.word, entry.word);
}

SEC("fentry/bd_link_disk_holder")
int BPF_PROG(member_added, struct block_device *member, struct gendisk *holder)
{
	__u64 diskseq = holder->diskseq;
	const struct gendisk *disk = member->bd_disk;

	if (!bpf_map_lookup_elem(&holders, &diskseq))
		return 0;
	/* The hooks that would count an unknown array's I/O may not be attached. */
	if (disk->disk_name[0] != 'm' || disk->disk_name[1] != 'd')
		stop_ignoring(disk->diskseq);
	add(&members_added, 1);
	return 0;
}
