// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * Lists nvmet-tcp's sockets with their host and subsystem, which the kernel shows nowhere else. It
 * is an iterator: it runs only while user space reads it, and takes none of the target's locks.
 */
#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "target_sockets.h"

#define FAMILY_IPV4 2
#define STATE_ESTABLISHED 1
#define STATE_LISTEN 10

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct in6_addr {
	union {
		__be32 u6_addr32[4];
	} in6_u;
};

struct sock_common {
	__be32 skc_daddr, skc_rcv_saddr;
	__be16 skc_dport;
	__u16 skc_num;
	unsigned short skc_family;
	unsigned char skc_state;
	struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
};

struct sock {
	struct socket *sk_socket;
	void *sk_user_data;
};

struct tcp_sock {
	__u32 data_segs_in, data_segs_out;
};

struct socket {
	struct sock *sk;
};

struct bpf_iter__tcp {
	struct bpf_iter_meta *meta;
	struct sock_common *sk_common;
};

struct nvmet_subsys {
	char *subsysnqn;
};

struct nvmet_ctrl {
	struct nvmet_subsys *subsys;
	char hostnqn[SOCKET_NQN_SIZE];
	struct nvme_dhchap_key *host_key; /* with CONFIG_NVME_TARGET_AUTH */
};

struct nvmet_sq {
	struct nvmet_ctrl *ctrl;
	__u16 qid;
};

struct nvmet_tcp_port {
	struct socket *sock;
};

struct nvmet_tcp_queue {
	struct socket *sock;
	struct nvmet_tcp_port *port;
	struct nvmet_sq nvme_sq;
};

#pragma clang attribute pop

/* Too large for the stack. Each reader loads the program for itself. */
static struct target_socket_record record;

/* sk_user_data may be any module's. It is nvmet-tcp's if the pointers lead back. */
static __always_inline bool is_target_listener(const struct sock *sk)
{
	const struct nvmet_tcp_port *port = BPF_CORE_READ(sk, sk_user_data);

	return sk && BPF_CORE_READ(port, sock, sk) == sk;
}

static __always_inline bool is_target_queue(const struct sock *sk, __u16 local_port)
{
	const struct nvmet_tcp_queue *queue = BPF_CORE_READ(sk, sk_user_data);
	const struct sock *listener = BPF_CORE_READ(queue, port, sock, sk);

	return BPF_CORE_READ(queue, sock, sk) == sk && is_target_listener(listener) &&
	       BPF_CORE_READ((const struct sock_common *)listener, skc_num) == local_port;
}

static __always_inline void record_ends(const struct sock_common *common)
{
	record.local_port = BPF_CORE_READ(common, skc_num);
	record.peer_port = BPF_CORE_READ(common, skc_dport);
	if (BPF_CORE_READ(common, skc_family) == FAMILY_IPV4) {
		record.local[0] = record.local[1] = record.peer[0] = record.peer[1] = 0;
		record.local[2] = record.peer[2] = bpf_htonl(0xffff);
		record.local[3] = BPF_CORE_READ(common, skc_rcv_saddr);
		record.peer[3] = BPF_CORE_READ(common, skc_daddr);
	} else if (bpf_core_field_exists(common->skc_v6_daddr)) {
		bpf_core_read(record.local, sizeof(record.local), &common->skc_v6_rcv_saddr);
		bpf_core_read(record.peer, sizeof(record.peer), &common->skc_v6_daddr);
	}
}

static __always_inline void record_controller(const struct nvmet_ctrl *controller)
{
	record.host[0] = record.subsystem[0] = '\0';
	record.has_key = false;
	if (!controller)
		return;
	bpf_core_read_str(record.host, sizeof(record.host), &controller->hostnqn);
	bpf_probe_read_kernel_str(record.subsystem, sizeof(record.subsystem),
				  BPF_CORE_READ(controller, subsys, subsysnqn));
	if (bpf_core_field_exists(controller->host_key))
		record.has_key = BPF_CORE_READ(controller, host_key) != NULL;
}

SEC("iter/tcp")
int list_target_sockets(struct bpf_iter__tcp *context)
{
	const struct sock_common *common = NULL;
	const struct nvmet_tcp_queue *queue;
	const struct sock *sk;
	__u8 state;

	/* As a plain number, so that the verifier lets it be taken for a whole socket. */
	__u64 address = (__u64)context->sk_common;

	bpf_probe_read_kernel((void *)&common, sizeof(address), &address);
	sk = (const struct sock *)common;
	state = BPF_CORE_READ(common, skc_state);
	record.is_listener = state == STATE_LISTEN && is_target_listener(sk);
	if (!record.is_listener &&
	    !(state == STATE_ESTABLISHED && is_target_queue(sk, BPF_CORE_READ(common, skc_num))))
		return 0;
	queue = BPF_CORE_READ(sk, sk_user_data);
	record_ends(common);
	record.queue = record.is_listener ? 0 : BPF_CORE_READ(queue, nvme_sq.qid);
	record.segments_in = BPF_CORE_READ((const struct tcp_sock *)sk, data_segs_in);
	record.segments_out = BPF_CORE_READ((const struct tcp_sock *)sk, data_segs_out);
	record_controller(record.is_listener ? NULL : BPF_CORE_READ(queue, nvme_sq.ctrl));
	bpf_seq_write(context->meta->seq, &record, sizeof(record));
	return 0;
}
