/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* The ring of records, the limits on it, and the record of a slow operation. */
#pragma once

#define FOLLOWS_WORKERS true
#include "operation.bpf.h"
#include "why.h"

#define MAX_CGROUP_LEVELS 32
#define LIMIT_COUNT_BITS 20
#define MAX_COPIED_BYTES_PER_NS 64

const volatile struct why_settings settings = { 0 };

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, WHY_RING_BYTES);
} why_records SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, LIMIT_KIND_COUNT *LIMITS_PER_KIND);
	__type(key, __u32);
	__type(value, struct limit);
} why_limits SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, WHY_COUNT_COUNT);
	__type(key, __u32);
	__type(value, __u64);
} why_counts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_WATCHED_DEVICES);
	__type(key, __u32);
	__type(value, __u8);
} watched_devices SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1 << DIRTIER_SET_BITS);
	__type(key, __u32);
	__type(value, struct dirtier_set);
} dirtiers SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct target_layout);
} target_layout SEC(".maps");

static __always_inline struct target_layout *find_target_layout(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&target_layout, &zero);
}

static __always_inline void count_why(enum why_count what, __u64 amount)
{
	__u32 key = what;
	__u64 *counter = bpf_map_lookup_elem(&why_counts, &key);

	if (counter)
		add(counter, amount);
}

static __always_inline void count_untimed_operation(void)
{
	count_why(WHY_UNTIMED, 1);
}

static __always_inline __u64 records_per_slice(enum limit_kind kind)
{
	if (kind == LIMIT_OPERATIONS)
		return 12;
	if (kind == LIMIT_THREAD_SLEEPS)
		return 50;
	return kind == LIMIT_SLEEPS || kind == LIMIT_RECEIVED_COMMANDS ? 100 : 600;
}

/* A race at the turn of a slice can let a few more through. Global, so that it is verified once. */
__noinline __u32 is_within_limit(__u32 kind, __u32 subject, __u64 now)
{
	const __u64 slice = now >> LIMIT_SLICE_SHIFT;
	__u32 index = limit_index(kind, subject);
	struct limit *limit = bpf_map_lookup_elem(&why_limits, &index);
	__u64 word;

	if (!limit)
		return false;
	word = *(volatile __u64 *)&limit->slice_and_count;
	if (word >> LIMIT_COUNT_BITS < slice) {
		limit->slice_and_count = slice << LIMIT_COUNT_BITS | 1;
		return true;
	}
	if ((word & (BIT(LIMIT_COUNT_BITS) - 1)) < records_per_slice(kind)) {
		add(&limit->slice_and_count, 1);
		return true;
	}
	/* Not at every refusal, or all CPUs would write this cache line. */
	if (now > limit->refused_ns + settings.floor_ns)
		limit->refused_ns = now;
	return false;
}

static __always_inline void note_refusal(enum limit_kind kind, __u32 subject, __u64 now)
{
	__u32 index = limit_index(kind, subject);
	struct limit *limit = bpf_map_lookup_elem(&why_limits, &index);

	if (limit)
		limit->refused_ns = now;
}

static __always_inline bool is_watched_pid(__u32 pid, __u32 tid)
{
	for (__u32 i = 0; i < MAX_WATCHED_PIDS && i < settings.pid_count; i++)
		if (settings.pids[i] == pid || settings.pids[i] == tid)
			return true;
	return !settings.pid_count;
}

static __always_inline bool is_in_watched_cgroup(__u64 task)
{
	const struct cgroup *group = settings.cgroup ? cgroup_of_task(task) : NULL;

	for (int level = 0; level < MAX_CGROUP_LEVELS && group; level++) {
		if (BPF_CORE_READ(group, kn, id) == settings.cgroup)
			return true;
		group = BPF_CORE_READ(group, self.parent, cgroup);
	}
	return !settings.cgroup;
}

/* User space decides about an operation without a device. */
static __always_inline bool is_watched_device(__u32 device)
{
	return !settings.has_chosen_devices || !device ||
	       bpf_map_lookup_elem(&watched_devices, &device);
}

/* Global, so that it is verified once. */
__noinline __u32 is_watched(__u64 task, __u32 pid, __u32 tid, __u32 device)
{
	return is_watched_device(device) && is_watched_pid(pid, tid) && is_in_watched_cgroup(task);
}

/* Gives its file, and returns false if that is not on a block device or it was not asked for. */
__noinline __u32 is_wanted(__u64 key, const struct operation_slot *slot, struct storage_file *file)
{
	if (!slot || !file)
		return false;
	*file = file_of_operation(key, slot);
	if (slot->kind == KIND_THREAD)
		return is_watched_device(slot->device);
	return (file->device || slot->kind == KIND_SLEEP ||
		slot->interface == INTERFACE_NVME_TCP) &&
	       is_watched(slot->task, slot->pid, slot->tid, file->device);
}

static __always_inline __u64 cgroup_of_bio(__u64 address)
{
	const struct bio *bio = (const struct bio *)address;

	if (!bpf_core_field_exists(bio->bi_blkg))
		return 0;
	return BPF_CORE_READ(bio, bi_blkg, blkcg, css.cgroup, kn, id);
}

static __always_inline __u64 inode_of(const struct storage_file *file)
{
	const struct file *open = (const struct file *)file->file;

	return (__u64)BPF_CORE_READ(open, f_inode);
}

/* The caller sets the end and the result. Global, so that it is verified once. */
__noinline __u32 describe_operation(struct operation_record *record, __u64 key,
				    const struct operation_slot *slot,
				    const struct storage_file *file)
{
	if (!record || !slot || !file)
		return 0;
	record->type = RECORD_OPERATION;
	record->device = file->device;
	record->is_block_device = (__u8)file->is_block_device;
	record->file = inode_of(file);
	record->key = key;
	record->start_ns = slot->start_ns;
	record->off_cpu_ns = slot->off_cpu.total_ns;
	record->brief_runnable_ns = slot->off_cpu.brief_runnable_ns;
	record->tid = slot->tid;
	record->flags = slot->flags;
	record->syscall = slot->syscall;
	record->kind = slot->kind;
	record->interface = slot->interface;
	record->process = (struct process_name){ .pid = slot->pid };
	record->cgroup = 0;
	if (slot->task && is_same_task(slot->task, slot->tid)) {
		const struct cgroup *group = cgroup_of_task(slot->task);

		read_process_name(&record->process, slot->task);
		record->cgroup = BPF_CORE_READ(group, kn, id);
	}
	return copy_file_path(&record->path, file->file);
}

/* Global, so that it is verified once. */
__noinline __u32 report_operation(__u64 key, const struct operation_slot *slot, __u64 now,
				  __s64 result)
{
	struct storage_file file = { 0 };
	struct operation_record *record = NULL;

	if (!slot || !is_wanted(key, slot, &file))
		return 0;
	if (is_within_limit(LIMIT_OPERATIONS, slot->pid + file.device, now))
		record = bpf_ringbuf_reserve(&why_records, sizeof(*record), 0);
	if (!record) {
		count_why(WHY_SUPPRESSED, 1);
		count_why(WHY_SUPPRESSED_NS, now - slot->start_ns);
		return 0;
	}
	describe_operation(record, key, slot, &file);
	record->end_ns = now;
	record->result = result;
	/* No wake-up: this can run inside the scheduler. */
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
	return 0;
}

/* Global, so that it is verified once. */
__noinline __u32 count_dirtied(__u64 key, const struct operation_slot *slot, __u64 bytes)
{
	const struct file *file;
	struct dirtier_slot *dirtier;
	struct dirtier_set *set;
	__u64 dirtier_key, way;
	__u32 index, device;

	if (!slot)
		return 0;
	file = (const struct file *)(slot->target ? slot->target : file_of_request(key));
	if (BPF_CORE_READ(file, f_flags) & syscalls.direct_flag)
		return 0;
	device = slot->device ? slot->device : storage_file_of((__u64)file).device;
	dirtier_key = (__u64)(bpf_get_smp_processor_id() % DIRTIER_SHARDS) << DIRTIER_SHARD_SHIFT |
		      (__u64)slot->pid << 32 | device;
	index = set_index(dirtier_key, DIRTIER_SET_BITS);
	set = device ? bpf_map_lookup_elem(&dirtiers, &index) : NULL;
	if (!set)
		return 0;
	way = set_way(set->keys, dirtier_key, true);
	if (way >= SET_WAYS)
		return 0;
	dirtier = &set->slots[way];
	if (!dirtier->device && is_same_task(slot->task, slot->tid)) {
		const struct cgroup *group = cgroup_of_task(slot->task);

		read_process_name(&dirtier->process, slot->task);
		dirtier->cgroup = BPF_CORE_READ(group, kn, id);
		dirtier->device = device;
	}
	add(&dirtier->bytes, bytes);
	return 0;
}

static __always_inline void operation_ended(__u64 key, struct operation_slot *slot, __s64 result)
{
	const __u64 now = bpf_ktime_get_ns();

	/* copy_file_range() may only have shared the blocks. */
	if (slot->kind == KIND_WRITE && result > 0 &&
	    (__u64)result <= (now - slot->start_ns) * MAX_COPIED_BYTES_PER_NS)
		count_dirtied(key, slot, (__u64)result);
	if (unlikely(now > slot->start_ns + settings.over_ns))
		report_operation(key, slot, now, result);
}

/* The request that one of io_uring's worker threads is running, or 0. */
static __always_inline __u64 request_of_io_worker(const struct task_struct *task)
{
	const struct io_worker *worker;
	__u64 work;

	if (!(task->flags & PF_IO_WORKER) || !bpf_core_type_exists(struct io_cmd_data))
		return 0;
	worker = (const struct io_worker *)address_of(task->worker_private);
	work = worker ? (__u64)BPF_CORE_READ(worker, cur_work) : 0;
	return work ? work - bpf_core_field_offset(struct io_kiocb, work) : 0;
}

/*
 * For a workqueue's thread that serves the NVMe/TCP target: the queue, or with `wants_command` the
 * command that it is submitting. Otherwise 0. Global, so that it is verified once.
 */
__noinline __u64 key_of_target_worker(__u64 task_address, __u32 wants_command)
{
	const struct task_struct *task = (const struct task_struct *)task_address;
	const struct target_layout *target = find_target_layout();
	const struct operation_slot *slot;
	const struct kthread *thread;
	const struct worker *worker;
	__u64 work, queue, command;

	if (!target || !bpf_core_field_exists(task->worker_private))
		return 0;
	thread = BPF_CORE_READ(task, worker_private);
	worker = BPF_CORE_READ(thread, data);
	work = (__u64)BPF_CORE_READ(worker, current_work);
	if ((__u64)BPF_CORE_READ(worker, current_func) != target->work_function) {
		/* A namespace in a file has a work item in each request. */
		slot = work ? find_operation(work - target->file_work_in_request).slot : NULL;
		return slot && slot->interface == INTERFACE_NVME_TCP && slot->target
			       ? work - target->file_work_in_request
			       : 0;
	}
	queue = work - target->work_in_queue;
	if (!wants_command)
		return queue;
	command = read_word((const void *)(queue + target->command_in_queue));
	return command ? command + target->request_in_command : 0;
}

static __always_inline __u64 target_key_of(const struct task_struct *task, bool wants_command)
{
	const struct target_layout *target =
		task->flags & PF_WQ_WORKER ? find_target_layout() : NULL;

	if (!target || !target->work_function)
		return 0;
	return key_of_target_worker(address_of(task), wants_command);
}

/*
 * The key of the operation that the task is in, or 0. A request may have ended since. If the key is
 * the task's own address, its place is left in `own`.
 */
static __always_inline __u64 operation_key_of(const struct task_struct *task,
					      struct operation_place *own)
{
	if (task->flags & (PF_IO_WORKER | PF_WQ_WORKER)) {
		const __u64 request = request_of_io_worker(task) | target_key_of(task, false);

		if (request)
			return request;
	}
	*own = find_operation(address_of(task));
	if (!own->key || own->slot->tid != (__u32)task->pid)
		return 0;
	return own->slot->kind == KIND_WORKER ? own->slot->target : address_of(task);
}

/* The operation that the task is in, and its key. */
static __always_inline struct operation_place operation_of(const struct task_struct *task,
							   __u64 *key)
{
	struct operation_place own = { 0 };

	*key = operation_key_of(task, &own);
	if (!*key)
		return (struct operation_place){ 0 };
	return *key == address_of(task) ? own : find_operation(*key);
}
