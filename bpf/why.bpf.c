// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * `why`: slow operations, their sleeps and their bios. The programs here are run by user space, to
 * see what has not finished. They take no lock, so no stall can block them.
 */
#include "why_bio.bpf.h"
#include "why_sleep.bpf.h"

#define FILE_SYSTEMS_PER_STEP 64
#define FILE_SYSTEM_STEPS 128

/* User space runs one program at a time, so these can be global. */
union why_answer answer;
struct sleep_record current_sleep;
__u32 lists_sleeps; /* otherwise the iterator only looks for operations that it does not know */

static __always_inline struct operation_slot *adopt_request(struct task_struct *task, __u64 request)
{
	const enum operation_kind kind =
		kind_of_opcode(BPF_CORE_READ((const struct io_kiocb *)request, opcode));
	struct operation_slot *slot =
		kind ? claim_operation(request, task, kind, INTERFACE_IO_URING) : NULL;

	if (slot)
		slot->flags = OPERATION_ON_WORKER;
	return slot;
}

static __always_inline struct operation_slot *adopt_task(struct task_struct *task)
{
	const void *regs = (const void *)bpf_task_pt_regs(task);
	const __u64 number = syscall_number(regs);
	struct operation_slot *slot = begin_syscall(task, regs, number);

	return slot ? slot
		    : claim_operation(address_of(task), task, KIND_SLEEP,
				      syscall_info_of(number).interface);
}

/* For a task that is blocked in an operation that began before the trace, or that is not timed. */
static __always_inline void adopt(struct task_struct *task)
{
	const __u64 request = request_of_io_worker(task);
	const __u64 key = request ? request : address_of(task), now = bpf_ktime_get_ns();
	struct operation_slot *slot = find_operation(key).slot;

	if (slot && (request || slot->tid == (__u32)task->pid))
		return;
	slot = request ? adopt_request(task, request) : adopt_task(task);
	if (!slot)
		return;
	slot->flags |= OPERATION_BEGAN_EARLIER;
	slot->start_ns = now;
	begin_absence(slot, task, now, true);
	note_lock_holder(key, slot);
}

/* Every operation that has a task gets a record. That of a running task has no length. */
static __always_inline void list_sleep(struct seq_file *list, struct task_struct *task)
{
	const __u64 now = bpf_ktime_get_ns();
	__u64 key;
	const struct operation_slot *slot = operation_of(task, &key).slot;
	struct storage_file file = { 0 };

	if (!slot || !works_for(slot, task) || !is_under_way(slot, task) ||
	    !is_wanted(key, slot, &file))
		return;
	describe_sleep(&current_sleep, key, slot, &file, now);
	if (slot->off_cpu.task == address_of(task))
		copy_stack(&current_sleep, task);
	else if (key == address_of(task) && slot->kind != KIND_THREAD)
		current_sleep.start_ns = current_sleep.woken_ns = now;
	else
		return;
	bpf_seq_write(list, &current_sleep, sizeof(current_sleep));
}

SEC("iter/task")
int visit_task(struct bpf_iter__task *visit)
{
	struct task_struct *task = visit->task;

	if (!task)
		return 0;
	if (lists_sleeps)
		list_sleep(visit->meta->seq, task);
	else if (!(task->flags & PF_KTHREAD) &&
		 (task->__state & (TASK_UNINTERRUPTIBLE | TASK_NOLOAD)) == TASK_UNINTERRUPTIBLE)
		adopt(task);
	return 0;
}

static __always_inline bool answer_operation(__u64 key)
{
	const struct operation_slot *slot = find_operation(key).slot;
	struct storage_file file = { 0 };

	if (!slot || slot->kind >= KIND_WORKER || !is_wanted(key, slot, &file))
		return false;
	describe_operation(&answer.operation, key, slot, &file);
	answer.operation.end_ns = bpf_ktime_get_ns();
	answer.operation.result = 0;
	if (slot->off_cpu.task)
		answer.operation.off_cpu_ns += answer.operation.end_ns - slot->off_cpu.since_ns;
	return true;
}

/* The list's own head is no file system, and fails the comparison of the device numbers. */
__noinline __u32 note_if_frozen(__u64 address)
{
	const struct super_block *system = (const struct super_block *)address;
	const __u32 device = BPF_CORE_READ(system, s_dev), count = answer.frozen_count;

	if (!BPF_CORE_READ_BITFIELD_PROBED(system, s_writers.frozen) || !device ||
	    BPF_CORE_READ(system, s_bdev, bd_dev) != device || count >= MAX_FROZEN)
		return 0;
	answer.frozen[count] = device;
	answer.frozen_count = count + 1;
	return 0;
}

/* Returns where to go on, or 0 at the end. Global, so that it is verified once. */
__noinline __u64 visit_file_systems(__u64 address, __u64 first)
{
	for (int i = 0; i < FILE_SYSTEMS_PER_STEP; i++) {
		const __u64 next =
			(__u64)BPF_CORE_READ((const struct super_block *)address, s_list.next);

		note_if_frozen(address);
		address = next - bpf_core_field_offset(struct super_block, s_list);
		if (!next || address == first)
			return 0;
	}
	return address;
}

/* All file systems are on one circular list, so any of them will do as the start. */
static __always_inline bool answer_frozen(void)
{
	const struct task_struct *task = (const struct task_struct *)bpf_get_current_task();
	const __u64 first = (__u64)BPF_CORE_READ(task, fs, root.dentry, d_sb);
	__u64 address = first;

	answer.frozen_count = 0;
	for (int step = 0; step < FILE_SYSTEM_STEPS && address; step++)
		address = visit_file_systems(address, first);
	return true;
}

/* The kernel names the function itself, so this works where /proc/kallsyms hides addresses. */
static __always_inline bool answer_symbol(__u64 address)
{
	static const char format[] = "%ps";

	return bpf_snprintf(answer.symbol, sizeof(answer.symbol), format, &address,
			    sizeof(address)) > 0;
}

SEC("raw_tp")
int why_answer(struct why_request *request)
{
	if (request->question == ASK_SYMBOL)
		return answer_symbol(request->address);
	if (request->question == ASK_OPERATION)
		return answer_operation(request->address);
	return answer_frozen();
}
