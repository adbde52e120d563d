// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/* CPU time in the NVMe PCIe driver's submit and completion paths, over all drives of the node. */
#include "cpu.h"
#include "spares.bpf.h"
#include "store.bpf.h"

/* The low bits of a task's address, which are enough to tell tasks apart. */
#define TASK_ADDRESS_BITS 47

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct cpu_state);
} cpu_states SEC(".maps");

static __always_inline struct cpu_state *this_cpu(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&cpu_states, &zero);
}

static __always_inline __u64 interruptions_ns(const struct cpu_state *cpu, enum cpu_path path)
{
	return (path > PATH_INTERRUPT ? cpu->cost.paths[PATH_INTERRUPT].ns : 0) +
	       (path > PATH_SOFTIRQ ? cpu->cost.paths[PATH_SOFTIRQ].ns : 0);
}

/*
 * Returns a value that changes whenever the task is switched out. Only then can another task write
 * to this CPU's open calls, so what was stored between two equal readings is intact.
 */
static __always_inline __u64 current_time_slice(void)
{
	const volatile struct task_struct *task = bpf_get_current_task_btf();
	__u64 slice;

	barrier();
	slice = address_of((const void *)task) +
		((task->nvcsw + task->nivcsw) << TASK_ADDRESS_BITS);
	barrier();
	return slice;
}

static __always_inline bool is_open_by_current(const struct open_call *call)
{
	return call->start_ns &&
	       !((call->time_slice ^ bpf_get_current_task()) << (64 - TASK_ADDRESS_BITS));
}

static __always_inline int enter(enum cpu_path path)
{
	struct cpu_state *cpu = this_cpu();
	struct open_call *call;

	if (!cpu)
		return 0;
	call = &cpu->calls[path];
	call->time_slice = current_time_slice();
	call->commands = 0;
	/*
	 * Read the clock first here and last in leave(), so that all time that is subtracted lies
	 * inside the span.
	 */
	call->start_ns = bpf_ktime_get_ns();
	call->interruptions_ns = interruptions_ns(cpu, path);
	return 0;
}

static __always_inline void count_batch(struct path_cost *cost, __u64 commands)
{
	__u32 class = 0;

#pragma unroll
	for (int i = 0; i < BATCH_CLASSES - 1; i++)
		class += (__u32)(((1ULL << i) - commands) >> 63);
	barrier_var(class);
	if (class < BATCH_CLASSES)
		add(&cost->batches[class], 1);
}

static __always_inline int leave(enum cpu_path path)
{
	struct cpu_state *cpu = this_cpu();
	__u64 interrupted_ns, start_ns, span_ns, commands, time_slice;
	struct open_call *call;

	if (!cpu)
		return 0;
	call = &cpu->calls[path];
	start_ns = call->start_ns;
	commands = call->commands;
	time_slice = call->time_slice;
	interrupted_ns = interruptions_ns(cpu, path) - call->interruptions_ns;
	span_ns = bpf_ktime_get_ns() - start_ns;

	/* After a preemption the span holds other tasks' time, and the call may be another's. */
	if (!start_ns || time_slice != current_time_slice() || interrupted_ns > span_ns) {
		if (is_open_by_current(call))
			call->start_ns = 0;
		count_lost(LOST_NO_CPU_TIME, 1);
		return 0;
	}
	call->start_ns = 0;
	add(&cpu->cost.paths[path].ns, span_ns - interrupted_ns);
	add(&cpu->cost.paths[path].calls, 1);
	if (commands)
		count_batch(&cpu->cost.paths[path], commands);
	return 0;
}

static __always_inline bool is_io(const struct request *rq)
{
	return rq && rq->q->disk;
}

static __always_inline void count_command(struct cpu_state *cpu, enum cpu_path path)
{
	cpu->calls[path].commands++;
	add(&cpu->cost.paths[path].commands, 1);
}

#define TIME_FUNCTION(function, path)                           \
	FUNCTION_PROGRAM("fexit/" #function, leave_##function)  \
	{                                                       \
		return leave(path);                             \
	}                                                       \
	FUNCTION_PROGRAM("fentry/" #function, enter_##function) \
	{                                                       \
		return enter(path);                             \
	}

TIME_FUNCTION(nvme_poll, PATH_POLL)
TIME_FUNCTION(nvme_queue_rq, PATH_SUBMIT)
TIME_FUNCTION(nvme_queue_rqs, PATH_SUBMIT)

/*
 * Interrupts and softirqs are not preempted, so these have no spares. Where they run in threads, a
 * call that is skipped shows as LOST_RECURSION.
 */
SEC("fexit/nvme_irq")
int BPF_PROG(leave_nvme_irq)
{
	return leave(PATH_INTERRUPT);
}

SEC("fentry/nvme_irq")
int BPF_PROG(enter_nvme_irq)
{
	return enter(PATH_INTERRUPT);
}

SEC("tp_btf/softirq_exit")
int BPF_PROG(leave_softirq, __u32 vector)
{
	return vector == BLOCK_SOFTIRQ ? leave(PATH_SOFTIRQ) : 0;
}

SEC("tp_btf/softirq_entry")
int BPF_PROG(enter_softirq, __u32 vector)
{
	return vector == BLOCK_SOFTIRQ ? enter(PATH_SOFTIRQ) : 0;
}

/* A threaded handler can be preempted, and the task that runs then is not inside it. */
static __always_inline bool is_in_interrupt(void)
{
	struct cpu_state *cpu = this_cpu();

	return !cpu || is_open_by_current(&cpu->calls[PATH_INTERRUPT]);
}

/*
 * nvme_poll only collects a batch, and its caller completes the batch afterwards. nvme_irq does
 * both itself.
 */
FUNCTION_PROGRAM("fexit/nvme_pci_complete_batch", leave_batch)
{
	return is_in_interrupt() ? 0 : leave(PATH_POLL);
}

FUNCTION_PROGRAM("fentry/nvme_pci_complete_batch", enter_batch)
{
	return is_in_interrupt() ? 0 : enter(PATH_POLL);
}

/*
 * Fabrics transports fire this too, but never inside one of the calls above. If another task has
 * overwritten the open call, its commands are left out with its time, as LOST_NO_CPU_TIME.
 */
TRACEPOINT_PROGRAM(nvme_setup_cmd, command_prepared, struct request *rq)
{
	struct cpu_state *cpu = this_cpu();

	if (cpu && is_io(rq) && is_open_by_current(&cpu->calls[PATH_SUBMIT]))
		count_command(cpu, PATH_SUBMIT);
	return 0;
}

TRACEPOINT_PROGRAM(nvme_sq, command_reaped, struct request *rq)
{
	struct cpu_state *cpu = this_cpu();

	if (!cpu || !is_io(rq))
		return 0;
	if (is_open_by_current(&cpu->calls[PATH_INTERRUPT]))
		count_command(cpu, PATH_INTERRUPT);
	else
		count_command(cpu, PATH_POLL);
	if (rq->mq_ctx->cpu != bpf_get_smp_processor_id())
		add(&cpu->cost.reaped_remotely, 1);
	return 0;
}
