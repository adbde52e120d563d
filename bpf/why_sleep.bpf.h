/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * The time that an operation's task spends off the CPU. When it is switched in again, its stack is
 * still the one that it slept on, and user space names the wait from that.
 */
#pragma once

#include "why_report.bpf.h"

#define THREAD_LIMITS 4

/* Every wait for storage is uninterruptible. A submitter's wait for its completions is not. */
static __always_inline bool sleeps_for_storage(const struct task_struct *task)
{
	return task->__state & TASK_UNINTERRUPTIBLE;
}

/* A request's address can be used again while its last submitter still points to it. */
static __always_inline bool works_for(const struct operation_slot *slot,
				      const struct task_struct *task)
{
	if (slot->flags & OPERATION_ON_WORKER)
		return task->flags & (PF_IO_WORKER | PF_KTHREAD);
	return slot->task == address_of(task);
}

/* Notes who has the inode locked for writing. Global, so that it is verified once. */
__noinline __u32 note_lock_holder(__u64 key, struct operation_slot *slot)
{
	const struct inode *inode;
	struct storage_file file;
	__u64 owner;

	if (!slot || !bpf_core_field_exists(((struct rw_semaphore *)0)->owner))
		return 0;
	file = file_of_operation(key, slot);
	inode = (const struct inode *)inode_of(&file);
	owner = (__u64)BPF_CORE_READ(inode, i_rwsem.owner.counter);
	if (owner & RWSEM_READER_OWNED)
		return 0;
	owner &= ~(__u64)RWSEM_OWNER_FLAGS;
	if (!owner || owner == slot->off_cpu.task)
		return 0;
	read_process_name(&slot->off_cpu.holder, owner);
	slot->off_cpu.is_holder_certain = true;
	return 0;
}

static __always_inline void begin_absence(struct operation_slot *slot,
					  const struct task_struct *task, __u64 now, bool is_asleep)
{
	slot->off_cpu.task = address_of(task);
	slot->off_cpu.since_ns = now;
	slot->off_cpu.woken_ns = is_asleep ? 0 : now;
	slot->off_cpu.holder.pid = 0;
	slot->off_cpu.is_holder_certain = false;
}

static __always_inline void switch_out(const struct task_struct *task, bool is_preempted)
{
	__u64 key;
	const struct operation_place place = operation_of(task, &key);
	bool is_asleep;

	if (!place.key || !works_for(place.slot, task))
		return;
	is_asleep = !is_preempted && task->__state;
	if (is_asleep && !sleeps_for_storage(task) && key != address_of(task))
		return;
	/* A kernel thread matters only while it cannot submit a bio. */
	if (place.slot->kind == KIND_THREAD) {
		if (is_asleep && address_of(task->bio_list))
			begin_absence(place.slot, task, bpf_ktime_get_ns(), true);
		return;
	}
	/* It woke while it was being found asleep. */
	if (unlikely(place.slot->kind == KIND_SLEEP)) {
		set_release(place.key);
		return;
	}
	begin_absence(place.slot, task, bpf_ktime_get_ns(), is_asleep);
	if (is_asleep && !BPF_CORE_READ_BITFIELD(task, in_iowait))
		note_lock_holder(key, place.slot);
}

/* A system call's slot is left over if its end was missed. */
static __always_inline bool is_under_way(const struct operation_slot *slot,
					 struct task_struct *task)
{
	return slot->interface != INTERFACE_SYSCALL || slot->kind == KIND_SLEEP ||
	       slot->kind == KIND_THREAD ||
	       is_in_syscall(slot, (const void *)bpf_task_pt_regs(task));
}

static __always_inline void describe_sleep(struct sleep_record *record, __u64 key,
					   const struct operation_slot *slot,
					   const struct storage_file *file, __u64 now)
{
	record->type = RECORD_SLEEP;
	record->pid = slot->pid;
	record->key = key;
	record->file = inode_of(file);
	record->start_ns = slot->off_cpu.since_ns;
	record->woken_ns = slot->off_cpu.woken_ns ? slot->off_cpu.woken_ns : now;
	record->end_ns = now;
	record->holder = slot->off_cpu.holder;
	record->frame_count = 0;
	record->submission = (struct submission){ 0 };
	if (slot->kind == KIND_THREAD)
		record->submission = (struct submission){ cgroup_of_bio(slot->target), slot->device,
							  slot->from_device, slot->start_ns };
}

static __always_inline void copy_stack(struct sleep_record *record, struct task_struct *task)
{
	long bytes = 0;

	if (record->woken_ns > record->start_ns + settings.floor_ns)
		bytes = bpf_get_task_stack(task, record->frames, sizeof(record->frames), 0);
	record->frame_count = bytes > 0 ? (__u32)((__u64)bytes / sizeof(__u64)) : 0;
}

/* Kernel threads share a few limits of their own, so they cannot crowd out the victims. */
static __always_inline bool is_sleep_within_limit(const struct operation_slot *slot, __u32 device,
						  __u64 now)
{
	if (slot->kind == KIND_THREAD)
		return is_within_limit(LIMIT_THREAD_SLEEPS, slot->tid % THREAD_LIMITS, now);
	return is_within_limit(LIMIT_SLEEPS, slot->pid + device, now);
}

static __always_inline void report_sleep(__u64 key, struct operation_slot *slot,
					 struct task_struct *task, __u64 now)
{
	struct storage_file file = { 0 };
	struct sleep_record *record = NULL;

	if (!is_wanted(key, slot, &file))
		return;
	if (is_sleep_within_limit(slot, file.device, now))
		record = bpf_ringbuf_reserve(&why_records, sizeof(*record), 0);
	if (!record) {
		slot->flags |= OPERATION_LOST_SLEEP;
		return;
	}
	describe_sleep(record, key, slot, &file, now);
	copy_stack(record, task);
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
}

/* The operation for which the task is off the CPU. */
static __always_inline struct operation_place find_absent(const struct task_struct *task,
							  __u64 *key)
{
	const struct operation_place none = { 0 }, place = operation_of(task, key);

	return place.key && place.slot->off_cpu.task == address_of(task) ? place : none;
}

static __always_inline void switch_in(struct task_struct *task)
{
	__u64 key, now, since_ns;
	const struct operation_place place = find_absent(task, &key);
	struct operation_slot *slot = place.slot;

	if (!place.key)
		return;
	now = bpf_ktime_get_ns();
	since_ns = slot->off_cpu.since_ns;
	/* Its wake-up came while it was still being switched out. */
	if (!slot->off_cpu.woken_ns)
		slot->off_cpu.woken_ns = since_ns;
	slot->off_cpu.total_ns += now - since_ns;
	slot->off_cpu.task = 0;
	if (now <= since_ns + settings.floor_ns) {
		slot->off_cpu.brief_runnable_ns += now - slot->off_cpu.woken_ns;
	} else if (is_under_way(slot, task)) {
		report_sleep(key, slot, task, now);
	} else {
		set_release(place.key);
		return;
	}
	if (unlikely(slot->kind == KIND_SLEEP)) {
		if (now > slot->start_ns + settings.over_ns)
			report_operation(key, slot, now, 0);
		set_release(place.key);
	}
}

/* The scheduler's tracepoints run with interrupts off, so they need no spares. */
SEC("tp_btf/sched_switch")
int BPF_PROG(task_switched, bool is_preempted, struct task_struct *previous,
	     struct task_struct *next)
{
	if (previous->pid)
		switch_out(previous, is_preempted);
	if (next->pid)
		switch_in(next);
	return 0;
}

/* Whoever wakes the waiter of a lock has just released it. */
SEC("tp_btf/sched_waking")
int BPF_PROG(task_woken, struct task_struct *task)
{
	__u64 key;
	struct operation_slot *slot = find_absent(task, &key).slot;

	if (!slot || slot->off_cpu.woken_ns)
		return 0;
	slot->off_cpu.woken_ns = bpf_ktime_get_ns();
	if (unlikely(slot->off_cpu.woken_ns > slot->off_cpu.since_ns + settings.floor_ns) &&
	    !slot->off_cpu.is_holder_certain)
		read_process_name(&slot->off_cpu.holder, bpf_get_current_task());
	return 0;
}

static __always_inline void hand_to_worker(__u64 request)
{
	struct operation_slot *slot = find_operation(request).slot;

	if (slot)
		slot->flags |= OPERATION_ON_WORKER;
}

TRACEPOINT_PROGRAM(io_uring_queue_async_work, uring_handed_over, struct io_kiocb *request)
{
	hand_to_worker(address_of(request));
	return 0;
}

static __always_inline __u64 request_of_direct_io(const struct work_struct *work)
{
	const struct iomap_dio *io =
		(const struct iomap_dio *)(address_of(work) -
					   bpf_core_field_offset(struct iomap_dio, aio.work));

	return (__u64)BPF_CORE_READ(io, iocb);
}

/* After the bios of an asynchronous direct write, a worker converts extents and does O_DSYNC. */
FUNCTION_PROGRAM("fentry/iomap_dio_complete_work", direct_io_finishes, struct work_struct *work)
{
	const __u64 request = request_of_direct_io(work);

	hand_to_worker(request);
	work_on(bpf_get_current_task_btf(), request);
	return 0;
}

FUNCTION_PROGRAM("fexit/iomap_dio_complete_work", direct_io_finished)
{
	stop_working();
	return 0;
}
