/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* A task's system call, name and cgroup. */
#pragma once

#include "operation.h"
#include "store.bpf.h"

#define X86_TS_COMPAT 0x2
#define ARM64_PSR_MODE32 0x10

/* `regs` must be a pointer whose type the verifier knows. Outside a call, the result is large. */
static __always_inline __u64 syscall_number(const void *regs)
{
	if (is_x86())
		return ((const struct pt_regs___x86 *)regs)->orig_ax;
	return (__u32)((const struct pt_regs___aarch64 *)regs)->syscallno;
}

static __always_inline __u32 syscall_fd(const void *regs, bool is_third)
{
	const struct pt_regs___aarch64 *arm64 = regs;
	const struct pt_regs___x86 *x86 = regs;
	__u64 first, third;

	if (is_x86()) {
		first = x86->di;
		third = x86->dx;
	} else {
		first = arm64->orig_x0;
		third = arm64->regs[2];
	}
	/* Or clang makes one load from a computed offset, which the verifier refuses. */
	barrier_var(first);
	barrier_var(third);
	return (__u32)(is_third ? third : first);
}

/* A 32-bit program's calls have other numbers. */
static __always_inline bool is_32_bit_call(const struct task_struct *task, const void *regs)
{
	if (is_x86())
		return ((const struct task_struct___x86 *)task)->thread_info.status & X86_TS_COMPAT;
	return ((const struct pt_regs___aarch64 *)regs)->pstate & ARM64_PSR_MODE32;
}

static __always_inline void read_process_name(struct process_name *process, __u64 task_address)
{
	const struct task_struct *task = (const struct task_struct *)task_address;
	const struct task_struct *leader = BPF_CORE_READ(task, group_leader);

	process->pid = (__u32)BPF_CORE_READ(task, tgid);
	__builtin_memset(process->name, 0, sizeof(process->name));
	BPF_CORE_READ_STR_INTO(&process->name, leader, comm);
}

/* Its cgroup in the hierarchy that has the I/O controller. */
static __always_inline const struct cgroup *cgroup_of_task(__u64 task_address)
{
	const struct css_set *set =
		BPF_CORE_READ((const struct task_struct *)task_address, cgroups);
	const struct cgroup_subsys_state *io = NULL;

	if (bpf_core_enum_value_exists(enum cgroup_subsys_id, io_cgrp_id))
		read_kernel(&io, sizeof(void *),
			    (const void *)set + bpf_core_field_offset(set->subsys) +
				    sizeof(void *) *
					    bpf_core_enum_value(enum cgroup_subsys_id, io_cgrp_id));
	return BPF_CORE_READ(io, cgroup, root, hierarchy_id) ? BPF_CORE_READ(io, cgroup)
							     : BPF_CORE_READ(set, dfl_cgrp);
}

/* A thread can end before its request does, and another can then get its address. */
static __always_inline bool is_same_task(__u64 task_address, __u32 tid)
{
	return (__u32)BPF_CORE_READ((const struct task_struct *)task_address, pid) == tid;
}
