// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * The TCP state of each NVMe/TCP queue. These programs are attached to nothing: user space runs
 * them. They go from the drivers' controllers to the sockets, so they see every network namespace,
 * and their cost does not depend on the node's other sockets. sock_diag would wait for each
 * socket's lock.
 */
#include "directory.bpf.h"
#include "tcp_socket.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

const volatile __s32 possible_cpus = 0;

struct controller_sample sample;

/* The place of the steps through the target's lists. */
static __u64 subsystem_link, controller_link;

static __always_inline bool is_due(const struct work_struct *work)
{
	return BPF_CORE_READ(work, data.counter) & WORK_STRUCT_PENDING;
}

static __always_inline __u32 begin_sample(__u32 id, __u32 queue_count, const char *subsystem,
					  const char *host)
{
	sample.id = id;
	sample.queue_count = queue_count;
	sample.socket_count = 0;
	bpf_probe_read_kernel_str(sample.subsystem, sizeof(sample.subsystem), subsystem);
	bpf_probe_read_kernel_str(sample.host, sizeof(sample.host), host);
	return queue_count;
}

/* Global, so that it is verified once. */
__noinline __u32 add_initiator_queue(__u64 queues, __u64 number)
{
	const struct nvme_tcp_queue *queue =
		(const void *)(queues + number * bpf_core_type_size(struct nvme_tcp_queue));
	const struct sock *sk = socket_of_queue(queue, BPF_CORE_READ(queue, sock));
	struct socket_sample *added = sk ? add_socket(&sample, sk) : NULL;

	if (!added)
		return 0;
	added->queue = (__u16)number;
	added->initiator_port = COMMON(sk, skc_num);
	added->cpu = BPF_CORE_READ(queue, io_cpu);
	if (added->cpu >= possible_cpus)
		added->cpu = -1; /* WORK_CPU_UNBOUND */
	if (is_due(&queue->io_work))
		added->flags |= SOCKET_NEEDS_WORKER;
	else if (!BPF_CORE_READ(queue, pdu_remaining) && BPF_CORE_READ(queue, data_remaining) &&
		 !added->unread_bytes)
		added->flags |= SOCKET_MID_TRANSFER;
	return 0;
}

/* Returns whether it is a controller of nvme-tcp. */
SEC("raw_tp")
int sample_initiator(struct sample_request *request)
{
	const struct nvme_ctrl *controller = kobject_of_directory(request->directory) -
					     bpf_core_field_offset(struct nvme_ctrl, ctrl_device);
	const struct nvme_tcp_ctrl *tcp =
		(const void *)controller - bpf_core_field_offset(struct nvme_tcp_ctrl, ctrl);
	const struct nvme_tcp_queue *queues = BPF_CORE_READ(tcp, queues);
	const struct nvmf_ctrl_options *options = BPF_CORE_READ(controller, opts);
	const __u64 first = request->first_queue;
	__u64 count;

	if (BPF_CORE_READ(queues, ctrl) != tcp)
		return false;
	count = begin_sample(BPF_CORE_READ(controller, cntlid),
			     BPF_CORE_READ(controller, queue_count),
			     BPF_CORE_READ(options, subsysnqn),
			     (const char *)BPF_CORE_READ(options, host) +
				     bpf_core_field_offset(struct nvmf_host, nqn));
	for (__u64 i = 0; i < SOCKETS_PER_READ && first + i < count; i++)
		add_initiator_queue((__u64)queues, first + i);
	return true;
}

static __always_inline __u32 flags_of_target_queue(const struct nvmet_tcp_queue *queue,
						   const struct sock *sk,
						   const struct socket_sample *socket)
{
	const bool has_command = BPF_CORE_READ(queue, cmd);
	/* With TLS, the start of a record stays unread until its end has come. */
	const bool can_read =
		socket->unread_bytes && (!CONNECTION(sk, icsk_ulp_ops) || is_due(&queue->io_work));
	const bool can_send = !socket->unsent_bytes && (BPF_CORE_READ(queue, snd_cmd) ||
							BPF_CORE_READ(queue, send_list_len) ||
							BPF_CORE_READ(queue, resp_list.first));

	if (has_command && BPF_CORE_READ(queue, rcv_state) == NVMET_TCP_RECV_PDU)
		return SOCKET_NEEDS_WORKER | SOCKET_SUBMITS;
	if (can_read || can_send)
		return SOCKET_NEEDS_WORKER;
	return has_command ? SOCKET_MID_TRANSFER : 0;
}

/* Global, so that it is verified once. */
__noinline __u32 add_target_queue(__u64 controller, __u64 queues, __u64 number)
{
	const struct nvmet_sq *submissions = NULL;
	const struct nvmet_tcp_queue *queue;
	struct socket_sample *added;
	const struct sock *sk;

	bpf_probe_read_kernel(&submissions, sizeof(void *), (void **)queues + number);
	if (!submissions || (__u64)BPF_CORE_READ(submissions, ctrl) != controller)
		return 0;
	queue = (const void *)submissions - bpf_core_field_offset(struct nvmet_tcp_queue, nvme_sq);
	sk = socket_of_queue(queue, BPF_CORE_READ(queue, sock));
	added = sk ? add_socket(&sample, sk) : NULL;
	if (!added)
		return 0;
	added->queue = (__u16)number;
	added->initiator_port = bpf_ntohs(COMMON(sk, skc_dport));
	added->cpu = COMMON(sk, skc_incoming_cpu);
	added->flags |= flags_of_target_queue(queue, sk, added);
	return 0;
}

static __always_inline const struct nvmet_ctrl *current_controller(void)
{
	return (const void *)(controller_link -
			      bpf_core_field_offset(struct nvmet_ctrl, subsys_entry));
}

/* Reads the controller that the last step came to. */
SEC("raw_tp")
int sample_target(struct sample_request *request)
{
	const struct nvmet_ctrl *controller = current_controller();
	const struct nvmet_subsys *subsystem = BPF_CORE_READ(controller, subsys);
	const __u64 queues = (__u64)BPF_CORE_READ(controller, sqs), first = request->first_queue;
	const __u64 count = begin_sample(
		BPF_CORE_READ(controller, cntlid), BPF_CORE_READ(subsystem, max_qid) + 1U,
		BPF_CORE_READ(subsystem, subsysnqn),
		(const char *)controller + bpf_core_field_offset(controller->hostnqn));

	for (__u64 i = 0; i < SOCKETS_PER_READ && first + i < count; i++)
		add_target_queue((__u64)controller, queues, first + i);
	return true;
}

static __always_inline __u64 next_link(__u64 link)
{
	return (__u64)BPF_CORE_READ((const struct list_head *)link, next);
}

static __always_inline __u64 controllers_of_current_subsystem(void)
{
	return subsystem_link - bpf_core_field_offset(struct config_item, ci_entry) -
	       bpf_core_field_offset(struct nvmet_subsys, group) +
	       bpf_core_field_offset(struct nvmet_subsys, ctrls);
}

/*
 * The lists can change meanwhile. An entry that was removed leads to no readable address, or to
 * itself, and either ends its list for this time.
 */
SEC("raw_tp")
int step_through_target(struct step_request *request)
{
	const struct file *directory = file_of_descriptor(request->directory);
	const struct configfs_dirent *entry = BPF_CORE_READ(directory, f_path.dentry, d_fsdata);
	const __u64 subsystems = (__u64)BPF_CORE_READ(entry, s_element) +
				 bpf_core_field_offset(struct config_group, cg_children);
	const struct nvmet_ctrl *controller;
	__u64 next;

	if (request->move == MOVE_TO_START) {
		subsystem_link = subsystems;
		controller_link = 0;
	}
	next = next_link(controller_link);
	if (next && next != controller_link && next != controllers_of_current_subsystem()) {
		controller_link = next;
		controller = current_controller();
		return BPF_CORE_READ(controller, ops, type) == NVMF_TRTYPE_TCP ? STEP_CONTROLLER
									       : STEP_OTHER;
	}
	next = next_link(subsystem_link);
	if (!next || next == subsystem_link || next == subsystems)
		return STEP_END;
	subsystem_link = next;
	controller_link = controllers_of_current_subsystem();
	return STEP_OTHER;
}
