// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/* Samples the caller's own sockets as bpf/tcp.bpf.c does a controller's, for tcp-cost. */
#include "bpf/directory.bpf.h"
#include "bpf/tcp_socket.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct controller_sample sample;

/* Global, so that it is verified once. */
__noinline __u32 add_descriptor(__u64 descriptor, __u64 number)
{
	const struct file *file = file_of_descriptor(descriptor);
	const struct sock *sk = socket_of_queue(NULL, BPF_CORE_READ(file, private_data));
	struct socket_sample *added = sk ? add_socket(&sample, sk) : NULL;

	if (!added)
		return 0;
	added->queue = (__u16)number;
	added->initiator_port = bpf_ntohs(COMMON(sk, skc_dport));
	added->cpu = COMMON(sk, skc_incoming_cpu);
	return 0;
}

struct descriptors {
	__u64 first, count;
};

SEC("raw_tp")
int sample_descriptors(struct descriptors *descriptors)
{
	const __u64 first = descriptors->first, count = descriptors->count;

	sample.id = (__u32)first;
	sample.socket_count = 0;
	for (__u64 i = 0; i < SOCKETS_PER_READ && i < count; i++)
		add_descriptor(first + i, i + 1);
	return true;
}
