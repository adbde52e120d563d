/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * The programs that begin and end operations, for the `file` stage and for `why`. The object that
 * includes this defines FOLLOWS_WORKERS, and the two functions that are declared here.
 */
#pragma once

#include "async.h"
#include "operation.h"
#include "set_search.bpf.h"
#include "spares.bpf.h"
#include "storage_file.bpf.h"
#include "task.bpf.h"

/* `result` is a count of bytes or a negative errno. */
static __always_inline void operation_ended(__u64 key, struct operation_slot *slot, __s64 result);
static __always_inline void count_untimed_operation(void);

const volatile struct syscall_table syscalls = { 0 };

/* Whether any io_uring request has been linked behind another. Until then none is looked for. */
__u32 has_seen_link;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1 << OPERATION_SET_BITS);
	__type(key, __u32);
	__type(value, struct operation_set);
} operations SEC(".maps");

struct operation_place {
	__u64 *key; /* NULL if there is no such operation */
	struct operation_slot *slot;
};

static __always_inline struct operation_place place_operation(__u64 key, bool may_claim)
{
	__u32 index = set_index(key, OPERATION_SET_BITS);
	struct operation_set *set = bpf_map_lookup_elem(&operations, &index);
	__u64 way;

	if (!set)
		return (struct operation_place){ 0 };
	way = set_way(set->keys, key, may_claim);
	if (way >= SET_WAYS)
		return (struct operation_place){ 0 };
	return (struct operation_place){ &set->keys[way], &set->slots[way] };
}

static __always_inline struct operation_place find_operation(__u64 key)
{
	return place_operation(key, false);
}

/* Takes over a slot whose operation's end was missed. NULL if there is no room. */
static __always_inline struct operation_slot *claim_operation(__u64 key,
							      const struct task_struct *task,
							      enum operation_kind kind,
							      enum operation_interface interface)
{
	struct operation_slot *slot = place_operation(key, true).slot;

	if (unlikely(!slot)) {
		count_untimed_operation();
		return NULL;
	}
	*slot = (struct operation_slot){ .task = address_of(task),
					 .pid = (__u32)task->tgid,
					 .tid = (__u32)task->pid,
					 .kind = kind,
					 .interface = interface };
	return slot;
}

static __always_inline struct syscall_info syscall_info_of(__u64 number)
{
	struct syscall_info info = { 0 };

	barrier_var(number);
	if (number < SYSCALL_COUNT) {
		info.kind = syscalls.calls[number].kind;
		info.interface = syscalls.calls[number].interface;
		info.is_file_third = syscalls.calls[number].is_file_third;
	}
	return info;
}

/* False if a system call's end was missed, so that its slot is left over. */
static __always_inline bool is_in_syscall(const struct operation_slot *slot, const void *regs)
{
	return syscall_number(regs) == slot->syscall &&
	       syscall_fd(regs, syscall_info_of(slot->syscall).is_file_third) == slot->fd;
}

/* NULL unless the call's file is on a block device. The caller sets the start. */
static __always_inline struct operation_slot *begin_syscall(const struct task_struct *task,
							    const void *regs, __u64 number)
{
	const struct syscall_info info = syscall_info_of(number);
	struct operation_slot *slot;
	struct storage_file file;
	__u32 fd;

	if (info.kind == KIND_NONE || info.kind == KIND_WORKER)
		return NULL;
	fd = syscall_fd(regs, info.is_file_third);
	file = storage_file_of(file_of_fd(task, fd));
	if (!file.device)
		return NULL;
	if (is_32_bit_call(task, regs))
		return NULL;
	slot = claim_operation(address_of(task), task, info.kind, INTERFACE_SYSCALL);
	if (!slot)
		return NULL;
	slot->target = file.file;
	slot->device = file.device;
	slot->fd = fd;
	slot->syscall = (__u16)number;
	return slot;
}

TRACEPOINT_PROGRAM(sys_enter, syscall_entered, struct pt_regs *regs, long number)
{
	struct operation_slot *slot;

	if (syscall_info_of((__u64)number).kind == KIND_NONE)
		return 0;
	slot = begin_syscall(bpf_get_current_task_btf(), regs, (__u64)number);
	if (slot)
		slot->start_ns = bpf_ktime_get_ns();
	return 0;
}

TRACEPOINT_PROGRAM(sys_exit, syscall_left, struct pt_regs *regs, long result)
{
	const __u8 kind = syscall_info_of(syscall_number(regs)).kind;
	struct operation_place place;
	__u64 task;

	if (kind == KIND_NONE || (kind == KIND_WORKER && !FOLLOWS_WORKERS))
		return 0;
	task = bpf_get_current_task();
	place = find_operation(task);
	if (!place.key)
		return 0;
	if (place.slot->kind == kind && kind != KIND_WORKER && is_in_syscall(place.slot, regs))
		operation_ended(task, place.slot, result);
	set_release(place.key);
	return 0;
}

/* From now on, the task's sleeps and bios belong to the request, or with 0 to none. */
static __always_inline void work_on(const struct task_struct *task, __u64 request)
{
	struct operation_slot *slot;

	if (!FOLLOWS_WORKERS)
		return;
	slot = place_operation(address_of(task), request).slot;
	if (!slot)
		return;
	slot->kind = KIND_WORKER;
	slot->tid = (__u32)task->pid;
	slot->target = request;
}

static __always_inline void stop_working(void)
{
	struct operation_place place = find_operation(bpf_get_current_task());

	if (place.key)
		set_release(place.key);
}

/* Its file may not be known yet, so it is timed whatever that turns out to be. */
static __always_inline int begin_request(const void *request, enum operation_kind kind,
					 enum operation_interface interface)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct operation_slot *slot = claim_operation(address_of(request), task, kind, interface);

	if (slot)
		slot->start_ns = bpf_ktime_get_ns();
	work_on(task, address_of(request));
	return 0;
}

static __always_inline void end_request_at(struct operation_place place, __u64 request,
					   __s64 result)
{
	if (place.slot->start_ns)
		operation_ended(request, place.slot, result);
	else
		count_untimed_operation();
	set_release(place.key);
}

static __always_inline void end_request(__u64 request, __s64 result)
{
	const struct operation_place place = find_operation(request);

	if (place.key)
		end_request_at(place, request, result);
}

static __always_inline enum operation_kind kind_of_opcode(__u8 opcode)
{
	const __u64 reads = 1ULL << IORING_OP_READV | 1ULL << IORING_OP_READ_FIXED |
			    1ULL << IORING_OP_READ | 1ULL << IORING_OP_READV_FIXED;
	const __u64 writes = 1ULL << IORING_OP_WRITEV | 1ULL << IORING_OP_WRITE_FIXED |
			     1ULL << IORING_OP_WRITE | 1ULL << IORING_OP_WRITEV_FIXED;

	if (opcode >= 64)
		return KIND_NONE;
	if (reads >> opcode & 1)
		return KIND_READ;
	if (writes >> opcode & 1)
		return KIND_WRITE;
	return opcode == IORING_OP_FSYNC ? KIND_FSYNC : KIND_NONE;
}

/* On io_uring_submit_req, or before 6.3 on io_uring_submit_sqe. */
TRACEPOINT_PROGRAM(io_uring_submit_req, uring_submitted, struct io_kiocb *request)
{
	enum operation_kind kind = kind_of_opcode(request->opcode);

	/* The first has no completion to hook, and the second waits for unrelated requests. */
	if (kind && (request->flags & (IOSQE_CQE_SKIP_SUCCESS | IOSQE_IO_DRAIN))) {
		count_untimed_operation();
		kind = KIND_NONE;
	}
	if (unlikely(request->ctx->submit_state.link.head)) {
		has_seen_link = true;
		if (kind)
			claim_operation(address_of(request), bpf_get_current_task_btf(), kind,
					INTERFACE_IO_URING);
	} else if (kind) {
		begin_request(request, kind, INTERFACE_IO_URING);
	} else if (FOLLOWS_WORKERS) {
		work_on(bpf_get_current_task_btf(), 0);
	}
	return 0;
}

/* A linked request begins when the one before it ends, which may be a wait for a socket. */
static __always_inline void begin_linked_request(const struct io_kiocb *previous)
{
	const __u64 next = (__u64)BPF_CORE_READ(previous, link);
	struct operation_slot *slot = next ? find_operation(next).slot : NULL;

	if (slot && !slot->start_ns)
		slot->start_ns = bpf_ktime_get_ns();
}

/* It comes when the application takes the result. uring_finished() is earlier, where it can run. */
TRACEPOINT_PROGRAM(io_uring_complete, uring_completed, void *ring, void *untyped)
{
	const struct io_kiocb *request = (const struct io_kiocb *)address_of(untyped);
	struct operation_place place;

	if (!request)
		return 0;
	place = find_operation((__u64)request);
	if (place.key)
		end_request_at(place, (__u64)request, BPF_CORE_READ(request, cqe.res));
	if (unlikely(has_seen_link))
		begin_linked_request(request);
	return 0;
}

/* The kernel sends such a request again, from a worker. */
#define EAGAIN 11

FUNCTION_PROGRAM("fentry/io_complete_rw", uring_finished, struct kiocb *request, long result)
{
	if (result != -EAGAIN)
		end_request(address_of(request), result);
	return 0;
}

FUNCTION_PROGRAM("fentry/aio_read", aio_read_began, struct kiocb *request)
{
	return begin_request(request, KIND_READ, INTERFACE_LIBAIO);
}

FUNCTION_PROGRAM("fentry/aio_write", aio_write_began, struct kiocb *request)
{
	return begin_request(request, KIND_WRITE, INTERFACE_LIBAIO);
}

FUNCTION_PROGRAM("fentry/aio_complete_rw", aio_ended, struct kiocb *request, long result)
{
	end_request(address_of(request), result);
	return 0;
}

FUNCTION_PROGRAM("fentry/aio_fsync", aio_fsync_began, struct fsync_iocb *request)
{
	return begin_request(request, KIND_FSYNC, INTERFACE_LIBAIO);
}

static __always_inline __u64 fsync_of_work(const struct work_struct *work)
{
	return address_of(work) - bpf_core_field_offset(struct fsync_iocb, work);
}

/* The request has been freed by now, so only its address is used. */
FUNCTION_PROGRAM("fexit/aio_fsync_work", aio_fsync_ended, struct work_struct *work)
{
	const __u64 request = fsync_of_work(work);
	const struct operation_slot *slot = find_operation(request).slot;

	/* It may also have been used again. */
	if (slot && slot->kind == KIND_FSYNC && slot->target)
		end_request(request, 0);
	if (FOLLOWS_WORKERS)
		stop_working();
	return 0;
}

FUNCTION_PROGRAM("fentry/aio_fsync_work", aio_fsync_runs, struct work_struct *work)
{
	const __u64 request = fsync_of_work(work);
	struct operation_slot *slot = find_operation(request).slot;

	if (!slot)
		return 0;
	slot->target = file_of_request(request);
	slot->flags |= OPERATION_ON_WORKER;
	work_on(bpf_get_current_task_btf(), request);
	return 0;
}

static __always_inline struct storage_file file_of_operation(__u64 key,
							     const struct operation_slot *slot)
{
	if (slot->kind == KIND_SLEEP || slot->kind == KIND_THREAD)
		return (struct storage_file){ 0 };
	if (slot->interface == INTERFACE_NVME_TCP && !slot->target)
		return (struct storage_file){ 0, slot->device, true };
	return storage_file_of(slot->target ? slot->target : file_of_request(key));
}
