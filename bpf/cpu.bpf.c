// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/* CPU time in the NVMe PCIe driver's submit and completion paths, over all drives of the node. */
#include "cpu.h"
#include "store.bpf.h"

#include <bpf/bpf_tracing.h>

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

static __always_inline __u64 task_switches(void)
{
	struct task_struct *task = bpf_get_current_task_btf();

	return task->nvcsw + task->nivcsw;
}

static __always_inline int enter(enum cpu_path path)
{
	struct cpu_state *cpu = this_cpu();
	struct open_call *call;

	if (!cpu)
		return 0;
	call = &cpu->calls[path];
	call->commands = 0;
	call->task = bpf_get_current_task();
	call->task_switches = task_switches();
	/* The clock first here and last below: whatever is subtracted is then inside the span. */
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
	__u64 interrupted_ns, span_ns;
	struct open_call *call;

	if (!cpu)
		return 0;
	call = &cpu->calls[path];
	interrupted_ns = interruptions_ns(cpu, path) - call->interruptions_ns;
	span_ns = bpf_ktime_get_ns() - call->start_ns;

	/* After a preemption the span holds other tasks' time, and the call may be another's. */
	if (!call->start_ns || call->task != bpf_get_current_task()) {
		count_lost(LOST_NO_CPU_TIME, 1);
		return 0;
	}
	call->start_ns = 0;
	if (call->task_switches != task_switches() || interrupted_ns > span_ns) {
		count_lost(LOST_NO_CPU_TIME, 1);
		return 0;
	}
	add(&cpu->cost.paths[path].ns, span_ns - interrupted_ns);
	add(&cpu->cost.paths[path].calls, 1);
	if (call->commands)
		count_batch(&cpu->cost.paths[path], call->commands);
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

#define TIME_FUNCTION(function, path)   \
	SEC("fexit/" #function)         \
	int leave_##function(void *ctx) \
	{                               \
		return leave(path);     \
	}                               \
	SEC("fentry/" #function)        \
	int enter_##function(void *ctx) \
	{                               \
		return enter(path);     \
	}

TIME_FUNCTION(nvme_irq, PATH_INTERRUPT)
TIME_FUNCTION(nvme_poll, PATH_POLL)
TIME_FUNCTION(nvme_queue_rq, PATH_SUBMIT)
TIME_FUNCTION(nvme_queue_rqs, PATH_SUBMIT)

static __always_inline bool is_in_interrupt(void)
{
	struct cpu_state *cpu = this_cpu();

	return !cpu || cpu->calls[PATH_INTERRUPT].start_ns;
}

/* nvme_poll only collects a batch. Its caller ends that afterwards, where nvme_irq does so itself.
 */
SEC("fexit/nvme_pci_complete_batch")
int leave_batch(void *ctx)
{
	return is_in_interrupt() ? 0 : leave(PATH_POLL);
}

SEC("fentry/nvme_pci_complete_batch")
int enter_batch(void *ctx)
{
	return is_in_interrupt() ? 0 : enter(PATH_POLL);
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

/* The fabrics fire this too, but never inside one of the calls above. */
SEC("tp_btf/nvme_setup_cmd")
int BPF_PROG(command_prepared, struct request *rq)
{
	struct cpu_state *cpu = this_cpu();

	if (cpu && is_io(rq) && cpu->calls[PATH_SUBMIT].start_ns &&
	    cpu->calls[PATH_SUBMIT].task == bpf_get_current_task())
		count_command(cpu, PATH_SUBMIT);
	return 0;
}

SEC("tp_btf/nvme_sq")
int BPF_PROG(command_reaped, struct request *rq)
{
	struct cpu_state *cpu = this_cpu();

	if (!cpu || !is_io(rq))
		return 0;
	if (cpu->calls[PATH_INTERRUPT].start_ns)
		count_command(cpu, PATH_INTERRUPT);
	else
		count_command(cpu, PATH_POLL);
	if (rq->mq_ctx->cpu != bpf_get_smp_processor_id())
		add(&cpu->cost.reaped_remotely, 1);
	return 0;
}
